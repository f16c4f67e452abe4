package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// A python is a process that runs baseline.py, and takes its turns in a race.
type python struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	stderr  strings.Builder
	started bool
}

// startPython starts PyOpenCL on r's device. Where it cannot, it reports why, and
// the result has no contenders.
func (r *rig) startPython(work string) *python {
	p := new(python)
	attempt(work+", PyOpenCL", func() {
		p.cmd = exec.Command(*pythonFlag, "-c", embeddedText("baseline.py"), r.Device().Name(), embeddedText("kernels.cl"))
		if r.library != systemLibrary() {
			p.cmd.Env = append(p.cmd.Environ(), "LD_PRELOAD="+r.library)
		}
		p.in, p.out, p.cmd.Stderr = must(p.cmd.StdinPipe()), bufio.NewReader(must(p.cmd.StdoutPipe())), &p.stderr
		check(p.cmd.Start())
		p.answer()
		p.started = true
	})
	return p
}

func (p *python) answer() (took time.Duration) {
	if _, err := fmt.Fscanln(p.out, &took); err != nil {
		err = p.stop()
		trace := strings.TrimSpace(p.stderr.String())
		failf("%s: %w: %s", *pythonFlag, err, trace[strings.LastIndexByte(trace, '\n')+1:])
	}
	return took
}

func (p *python) stop() error {
	p.started = false
	_ = p.in.Close() // Wait tells how it went
	return p.cmd.Wait()
}

func (p *python) close() {
	if p.started {
		check(p.stop())
	}
}

// contenders returns a function of baseline.py, or nothing without PyOpenCL.
func (p *python) contenders(function string) []*contender {
	if !p.started {
		return nil
	}
	return []*contender{{name: "PyOpenCL", run: func(n int) time.Duration {
		fmt.Fprintln(p.in, function, n)
		return p.answer()
	}}}
}
