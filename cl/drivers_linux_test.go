//go:build amd64 && !race

package cl_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/opencl/opencl/cl"
)

// PoCL allocates at a buffer's first use, and aborts if that fails.
func TestProcessLimitGivesOutOfMemory(t *testing.T) {
	c := open(t)
	if !on(c, "Portable") {
		t.Skip("this is PoCL's fault")
	}
	if os.Getenv("TEST_LIMITED") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TEST_LIMITED=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	var pages uint64
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))(t)), &pages))(t)
	limit := pages*uint64(os.Getpagesize()) + 1<<30
	check(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}))
	for range 8 {
		b, err := cl.NewBuffer[byte](c, 384<<20, cl.NoZero())
		if err == nil {
			defer b.Release()
			err = b.Write(c.Queue(), []byte{1})
		}
		if cl.IsOutOfMemory(err) {
			return
		}
		check(t, err)
	}
	t.Error("memory did not run out")
}
