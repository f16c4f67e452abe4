package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindsWhatOneTargetLacks(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go tool")
	}
	c := newChecker()
	for target, want := range map[string]string{
		"linux/amd64":   "<nil>",
		"linux/mips":    "overflows",
		"windows/arm64": "undefined: syscall.SIGUSR1",
	} {
		if got := fmt.Sprint(c.check(target, "./testdata/unportable")); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", target, got, want)
		}
	}
}
