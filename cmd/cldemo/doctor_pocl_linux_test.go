//go:build !noopencl

package main

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestDoctorNamesPoCLsCacheFolder(t *testing.T) {
	const name = "Portable Computing Language"
	for _, test := range []struct{ devices, variable, value, folder string }{
		{"0", "POCL_CACHE_DIR", "/dev/null/it's", "/dev/null/it's"}, // not even root can make these
		{"0", "XDG_CACHE_HOME", "/dev/null", "/dev/null/pocl/kcache"},
		{"0", "HOME", "/dev/null", "/dev/null/.cache/pocl/kcache"},
		{"1", "POCL_CACHE_DIR", "/proc", "/proc"},
		{"1", "POCL_CACHE_DIR", t.TempDir(), ""},
	} {
		t.Run(test.variable, func(t *testing.T) {
			doctorMachine(t, map[string]string{"pocl.icd": doctorDriver(t, name, "-DDEVICES="+test.devices)})
			for _, variable := range []string{"POCL_CACHE_DIR", "POCL_KERNEL_CACHE", "XDG_CACHE_HOME"} {
				t.Setenv(variable, "") // to have it restored
				_ = os.Unsetenv(variable)
			}
			t.Setenv(test.variable, test.value)
			findings := doctor{host{system: "debian"}, time.Minute, ""}.examine()
			if test.folder == "" {
				expectFinding(t, findings, "result", findingOK)
				return
			}
			expectFinding(t, findings, "cache folder "+test.folder, findingProblem, test.variable)
			expectFinding(t, findings, "result", findingProblem, "POCL_CACHE_DIR")
			if text := string(findingsText(findings)); strings.Contains(text, "pocl-opencl-icd") {
				t.Errorf("it says to install PoCL:\n%s", text)
			}
		})
	}
}

func TestDoctorNamesPoCLsServers(t *testing.T) {
	doctorMachine(t, map[string]string{"pocl.icd": doctorDriver(t, "Portable Computing Language", "-DDEVICES=0")})
	t.Setenv("POCL_CACHE_DIR", t.TempDir())
	t.Setenv("POCL_DEVICES", "remote cpu remote")
	t.Setenv("POCL_REMOTE0_PARAMETERS", "127.0.0.1:1/0") // the mock driver connects to nothing
	t.Setenv("POCL_REMOTE1_PARAMETERS", "")
	findings := doctor{host{system: "debian"}, time.Minute, ""}.examine()
	expectFinding(t, findings, "servers POCL_REMOTE0_PARAMETERS=127.0.0.1:1/0 POCL_REMOTE1_PARAMETERS=(not set)", findingProblem)
	expectFinding(t, findings, "result", findingProblem, "pocld")
}
