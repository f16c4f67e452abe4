//go:build amd64 && !noopencl

package cl_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testenv"
)

func TestOclgrindCommandChecksKernels(t *testing.T) {
	if os.Getenv("TEST_UNDER_OCLGRIND") != "" {
		c := open(t)
		k := must(c.BuildKernel("kernel void overrun(global int *x) { x[get_global_id(0) + 1] = 1; }", "overrun"))(t)
		const n = 1001 // not a size that a pool rounds to
		check(t, c.Queue().Launch(k, cl.Range(n), must(cl.NewBuffer[int32](c, n))(t)))
		check(t, c.Queue().Finish())
		return
	}
	if _, err := exec.LookPath("oclgrind"); err != nil {
		testenv.Missing(t, err.Error())
	}
	cmd := exec.Command("oclgrind", os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "TEST_UNDER_OCLGRIND=1", "OPENCL_LIBRARY=", "OPENCL_DEVICE=", "OPENCL_PLATFORM=")
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "Invalid write of size 4") || !strings.Contains(string(out), "Global(1000,0,0)") {
		t.Errorf("the write past the end was not reported: %v\n%s", err, out)
	}
}
