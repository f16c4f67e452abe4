package testenv_test

import (
	"testing"

	"github.com/opencl/opencl/internal/testenv"
)

// ending notes how a test would have ended.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Fatalf(string, ...any) { e.how += "failed " }
func (e *ending) Skip(...any)           { e.how += "skipped " }

func TestMissingFailsOnlyInCI(t *testing.T) {
	// A real Fatalf would not return.
	for ci, want := range map[string]string{"": "skipped ", "true": "failed skipped "} {
		t.Setenv("CI", ci)
		e := &ending{TB: t}
		if testenv.Missing(e, "no driver"); e.how != want {
			t.Errorf("with CI=%q the test %s", ci, e.how)
		}
	}
}
