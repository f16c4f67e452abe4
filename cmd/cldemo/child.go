package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"time"
)

// A child is a finished run of this program.
type child struct {
	stdout, stderr []byte
	exitCode       int
}

// goCrash matches the line with which Go's runtime starts a crash report. The
// exit code does not tell: it is 2, as for a usage error.
var goCrash = regexp.MustCompile(`(?m)^(SIG[A-Z]+: .*|Exception 0x[0-9a-f]+|fatal error: .*|panic: .*)`)

// runChild runs this program again with args, so that a driver that aborts or
// hangs takes only the child with it. The error says that the child crashed,
// overran the limit or did not start; an ordinary exit with any code is none.
// What the child wrote is returned in every case.
func runChild(ctx context.Context, limit time.Duration, args ...string) (child, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(limited, executable(), args...)
	cmd.Args[0] = os.Args[0]
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second // a driver's own children may hold the pipes open
	err := cmd.Run()
	c := child{stdout.Bytes(), stderr.Bytes(), cmd.ProcessState.ExitCode()}

	switch crash := goCrash.Find(c.stderr); {
	case c.exitCode == 0:
		return c, nil
	case ctx.Err() != nil:
		return c, ctx.Err()
	case limited.Err() != nil:
		return c, fmt.Errorf("hung: no answer in %v", limit)
	case cmd.ProcessState == nil:
		return c, fmt.Errorf("%w: %w", errNoChild, err)
	case crash != nil:
		return c, fmt.Errorf("crashed: %s", crash)
	case c.exitCode < 0 || c.exitCode > 255: // a signal, or a Windows exception
		return c, fmt.Errorf("crashed: %w", err)
	}
	return c, nil
}

var errNoChild = errors.New("cannot start a child process")

// executable returns a path that starts this program.
func executable() string {
	// A program packed by clstatic runs from memory, and only this link leads there.
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil && runtime.GOOS == "linux" {
		return self
	}
	if path, err := os.Executable(); err == nil {
		return path
	}
	return os.Args[0]
}
