package loader_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestNoOpenCLTagLeavesPuregoOut(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("needs the go tool")
	}
	for _, build := range [][]string{{"GOFLAGS=-tags=noopencl"}, {"GOOS=openbsd", "GOARCH=amd64"}} {
		cmd := exec.Command("go", "list", "-deps", ".")
		cmd.Env = append(os.Environ(), build...)
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "purego") {
			t.Errorf("%v: %v\n%s", build, err, out)
		}
	}
}
