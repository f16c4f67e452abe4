package main

// #include "plain.h"
import "C"

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/opencl/opencl/cl"
)

// buildsUntilWarm is the most builds that a program needs before the cache has it.
const buildsUntilWarm = 3

// warmBuild times programs that a closed context has built before. Each is built
// once, so that they come from the disk as they would in a new process.
func warmBuild() {
	const rounds = 5
	sources := func() func() string {
		n := 0
		return func() string {
			n++
			return fmt.Sprintf("%s\nconstant int variant = %d;\n", embeddedText("kernels.cl"), n)
		}
	}
	builds := func() (ours, plain *contender) {
		r := openDevice()
		defer r.close()
		ourSource, plainSource := sources(), sources()
		ours = repeated("cl", func() {
			p := must(r.Build(ourSource()))
			must(p.Kernel("advance")).Release()
			p.Release()
		})
		plain = repeated("C, the driver's cache", func() {
			withCString(plainSource(), func(s *C.char) { checkC(C.plain_build(r.plain, s)) })
		})
		raceRounds(rounds, ours, plain)
		return ours, plain
	}
	for range buildsUntilWarm {
		builds()
	}
	ours, plain := builds()
	report(compare("warm `Build`, and one kernel", ours, plain, timesAsFast(10)))
}

// firstResult is embedded/first.c in Go.
func firstResult() error {
	c := must(cl.Open(cl.Prefer(*deviceFlag)))
	advance := must(must(c.Build(embeddedText("kernels.cl"))).Kernel("advance"))
	q, x := c.Queue(), []uint32{41}
	b := must(cl.Upload(q, x))
	check(q.Launch(advance, cl.Range(1), b))
	check(b.Read(q, x))
	fmt.Println(x[0])
	return c.Close()
}

// timeOpen prints a bound on cl's share of Open, in nanoseconds: choosing among the
// real devices once C has started their drivers, and all of Open on the do-nothing one.
func timeOpen() error {
	loadPlain(systemLibrary())
	checkC(C.plain_discover())
	null := nullOptions()
	start := time.Now()
	must(cl.Devices(cl.Prefer(*deviceFlag)))
	c := must(cl.Open(null...))
	fmt.Println(time.Since(start).Nanoseconds())
	return c.Close()
}

// firstLine runs a program to its end, and returns its first line and when that came.
func firstLine(cmd *exec.Cmd) (string, time.Duration) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	start := time.Now()
	check(cmd.Start())
	line, _ := out.ReadString('\n')
	took := time.Since(start)
	must(io.Copy(io.Discard, out))
	if err := cmd.Wait(); err != nil {
		failf("%s: %w: %s%.200s", cmd.Path, err, line, &stderr)
	}
	return strings.TrimSpace(line), took
}

func processStart() {
	nullDriver()
	open := &contender{run: func(int) time.Duration {
		line, _ := firstLine(self(context.Background(), "open"))
		return time.Duration(must(strconv.Atoi(line)))
	}}
	raceRounds(minRounds, open)
	report(alone("`cl`'s own share of `Open`, at most", open.times.asTime(), open.times.median(), atMost(2e6, "≤ 2 ms")))

	library := systemLibrary()
	if !strings.Contains(library, "/") {
		library = "-l:" + library
	}
	inC, device := compile("first", "-xnone", library), must(cl.Devices(cl.Prefer(*deviceFlag)))[0].Name()
	untilResult := func(name string, command func() *exec.Cmd) *contender {
		c := &contender{name: name, run: func(int) time.Duration {
			line, took := firstLine(command())
			if line != "42" {
				failf("%s printed %q", name, line)
			}
			return took
		}}
		for range buildsUntilWarm { // fills the caches
			c.run(1)
		}
		return c
	}
	ours := untilResult("cl", func() *exec.Cmd { return self(context.Background(), "first-result") })
	plain := untilResult("C", func() *exec.Cmd { return exec.Command(inC, device, embeddedText("kernels.cl")) })
	for start := time.Now(); len(ours.times) < minRounds || time.Since(start) < 4**timeFlag; {
		raceRounds(2, ours, plain)
	}
	report(compare("process start to first result, warm cache", ours, plain, timesAsFast(1)))
}

// reports times cldemo's two reports against clinfo's, as whole processes.
func reports() {
	cldemo := *cldemoFlag
	if cldemo == "" {
		cldemo = scratchFile("cldemo")
		build := exec.Command("go", "build", "-o", cldemo, "github.com/opencl/opencl/cmd/cldemo")
		build.Env = append(build.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			failf("building cldemo (name a built one with -cldemo): %w: %s", err, out)
		}
	}
	process := func(command ...string) *contender {
		return repeated("`"+strings.Join(command, " ")+"`", func() { firstLine(exec.Command(command[0], command[1:]...)) })
	}
	for _, c := range []struct {
		command string
		clinfo  *contender
	}{{"list", process("clinfo", "-l")}, {"info", process("clinfo")}} {
		ours := process(cldemo, c.command)
		raceRounds(3, ours, c.clinfo)
		report(compare("`cldemo "+c.command+"`", ours, c.clinfo, noTarget))
	}
}
