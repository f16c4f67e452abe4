package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

const (
	roleVariable    = "OPENCL_BENCH_ROLE"    // what a child of this program is to do
	scratchVariable = "OPENCL_BENCH_SCRATCH" // a folder that lasts for the run
)

func scratchFile(name string) string { return filepath.Join(os.Getenv(scratchVariable), name) }

// self returns a command that runs this program, with its flags, in a role.
func self(ctx context.Context, role string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

// inChild runs the group in a process of its own. If that crashes or hangs, the
// rows that it had reported still count.
func (g group) inChild() []row {
	ctx, cancel := context.WithTimeout(context.Background(), *limitFlag)
	defer cancel()
	cmd := self(ctx, g.name)
	cmd.Stderr, cmd.WaitDelay = os.Stderr, time.Second
	out, err := cmd.Output()
	var rows []row
	for line := range bytes.Lines(out) {
		var r row
		if json.Unmarshal(line, &r) == nil { // drivers print too
			rows = append(rows, r)
		}
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("stopped after %v; raise -timeout", *limitFlag)
	}
	if err != nil {
		rows = append(rows, notRun(g.name, err))
	}
	return rows
}

// programs are the roles in which this binary stands for a user's program.
var programs = map[string]func() error{"first-result": firstResult, "build-and-exit": buildAndExit, "open": timeOpen, "first-jobs": runFirstJobs}

// play is the main function of a child.
func play(role string) error {
	if program := programs[role]; program != nil {
		return program()
	}
	i := slices.IndexFunc(groups, func(g group) bool { return g.name == role })
	if i < 0 {
		return fmt.Errorf("%s names no group: %q", roleVariable, role)
	}
	if *profileFlag != "" {
		f, err := os.Create(filepath.Join(*profileFlag, strings.ReplaceAll(role, "/", "-")+".pprof"))
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	attempt(role, groups[i].run)
	return nil
}

// report sends rows from a child to its parent.
func report(rows ...row) {
	for _, r := range rows {
		check(json.NewEncoder(os.Stdout).Encode(r))
	}
}

// A failure unwinds a measurement to its attempt, which keeps error handling out
// of the timed loops.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }

// attempt runs a measurement, and turns its failure into a row that says why.
func attempt(work string, measure func()) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			report(notRun(work, r.error))
		default:
			panic(r)
		}
	}()
	measure()
}
