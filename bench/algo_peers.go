package main

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

var peersFlag = flag.String("peers", "", "keep the Boost.Compute and CUB programs in this `folder`, and build them only if they are not there")

// An algoPeer is another library, in a process of its own. It reads lines of the
// form "WORK N KIND TIMES", where N words of the given kind are the input. It answers
// each with the nanoseconds that the work took, and its witness: the sum, the number
// of elements kept, or the word of the output that is a third of the way in.
type algoPeer struct {
	name   string
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr strings.Builder
}

// startAlgoPeers starts the peers that can run here, and reports why the others cannot.
func (r *rig) startAlgoPeers(work string) (started []*algoPeer) {
	args := []string{r.Device().Name(), embeddedText("algo_input.h")}
	start := func(name string, command func() *exec.Cmd) {
		attempt(work+", "+name, func() {
			p := &algoPeer{name: name, cmd: command()}
			p.in, p.out, p.cmd.Stderr = must(p.cmd.StdinPipe()), bufio.NewReader(must(p.cmd.StdoutPipe())), &p.stderr
			check(p.cmd.Start())
			p.answer()
			started = append(started, p)
		})
	}
	start("Boost.Compute", func() *exec.Cmd {
		return exec.Command(buildPeer("algo_boost.cpp", cmp.Or(os.Getenv("CXX"), "g++"), "-std=c++17", "-l:libOpenCL.so.1"), args...)
	})
	start("PyOpenCL", func() *exec.Cmd {
		return exec.Command(*pythonFlag, append([]string{"-c", embeddedText("algo_pyopencl.py")}, args...)...)
	})
	if r.Device().Info().NVIDIA != nil {
		start("CUB", func() *exec.Cmd { return exec.Command(buildPeer("algo_cub.cu", "nvcc", "-arch=native")) })
	}
	return started
}

// buildPeer returns the path of the program that is made from an embedded file.
func buildPeer(file, compiler string, flags ...string) string {
	folder := must(filepath.Abs(cmp.Or(*peersFlag, scratchFile("peers"))))
	program := filepath.Join(folder, strings.TrimSuffix(file, filepath.Ext(file)))
	if _, err := os.Stat(program); err == nil {
		return program
	}
	sources := must(os.MkdirTemp(scratchFile(""), "sources"))
	check(cmp.Or(os.MkdirAll(folder, 0o777), os.CopyFS(sources, must(fs.Sub(embedded, "embedded")))))
	cc := exec.Command(compiler, append([]string{"-O2", "-o", program, filepath.Join(sources, file)}, flags...)...)
	if out, err := cc.CombinedOutput(); err != nil {
		failf("compiling %s: %w: %.300s", file, err, out)
	}
	return program
}

func (p *algoPeer) answer() (took time.Duration, witness uint32) {
	if _, err := fmt.Fscanln(p.out, &took, &witness); err != nil {
		err = cmp.Or(p.stop(), err)
		trace := strings.TrimSpace(p.stderr.String())
		failf("%s: %w: %s", p.name, err, trace[strings.LastIndexByte(trace, '\n')+1:])
	}
	return took, witness
}

func (p *algoPeer) stop() error {
	_ = p.in.Close() // Wait tells how it went
	return p.cmd.Wait()
}

func (p *algoPeer) ask(work string, in algoInput, times int) (time.Duration, uint32) {
	fmt.Fprintln(p.in, work, in.words, int(in.kind), times)
	return p.answer()
}
