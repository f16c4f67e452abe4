//go:build !noopencl

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAllNamesBrokenDrivers(t *testing.T) {
	skipWithoutChildren(t)
	vendors := t.TempDir()
	libraries := map[string]string{}
	for name, onStart := range map[string]string{"aborts": "abort()", "hangs": "for (;;) pause()", "lists": `write(1, "noise\n", 6)`} {
		libraries[name] = doctorDriver(t, name, "-DON_START="+onStart)
		if err := os.WriteFile(filepath.Join(vendors, name+".icd"), []byte(libraries[name]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("OCL_ICD_VENDORS", vendors)
	t.Setenv("OCL_ICD_FILENAMES", "")
	t.Setenv("OPENCL_LIBRARY", "")

	var card scorecard
	cldemo(t, nil, "-all", "-json", "-timeout", "1s").expect(t, exitFail).decode(t, &card)
	if len(card.Devices) != 3 {
		t.Fatalf("got %+v", card)
	}
	// The third driver lists a device, and has no function to open it with.
	for i, want := range [][3]string{
		{libraries["aborts"], "discovery", "crashed"},
		{libraries["hangs"], "discovery", "hung"},
		{"lists", "open", "clCreateContext"},
	} {
		d := card.Devices[i]
		if d.Name != want[0] || initials(d) != "F" || d.Checks[0].Check != want[1] || !strings.Contains(d.Checks[0].Detail, want[2]) {
			t.Errorf("got %+v, want %q", d, want)
		}
	}
}
