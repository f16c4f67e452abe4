package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestArgumentsEnvironmentStreamsAndStatus(t *testing.T) {
	cmd := exec.Command(packedProbe(t))
	cmd.Args = []string{strings.Repeat("long name ", 40), "echo", "", "two words", "--help", "\xff"}
	cmd.Env = []string{"B=1", "A=x=y z", "EMPTY="}
	cmd.Stdin = strings.NewReader("from stdin\x00")
	want := result{fmt.Sprintf("init\n%q\n%q\nfrom stdin\x00", cmd.Args, cmd.Env), "to stderr", 42}
	if got := run(t, cmd); got != want {
		t.Errorf("got %#v\nwant %#v", got, want)
	}
}

func TestBuildFlags(t *testing.T) {
	wantOutput(t, run(t, exec.Command(packedProbe(t), "flags")), "stamped tagged")
}

func TestSignals(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), packedProbe(t), "wait")
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	expect := func(want any) {
		t.Helper()
		if !lines.Scan() || lines.Text() != fmt.Sprint(want) {
			t.Fatalf("got %q, want %v", lines.Text(), want)
		}
	}
	expect("init")
	expect(cmd.Process.Pid)
	check(t, cmd.Process.Signal(syscall.SIGUSR1))
	expect(syscall.SIGUSR1)
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); fmt.Sprint(err) != "signal: terminated" {
		t.Errorf("ended with %v, want SIGTERM", err)
	}
}

// An ignored SIGHUP, a lowered limit and an extra open file all pass through,
// and the memory file does not.
func TestInheritedState(t *testing.T) {
	under := func(app string) result {
		return run(t, exec.Command("sh", "-c", `trap '' HUP; ulimit -Sn 123; exec "$0" inherit 7</dev/null`, app))
	}
	got, want := under(packedProbe(t)), under(plainProbe(t))
	if got != want || !strings.HasPrefix(got.stdout, "init\ntrue\n123\n") {
		t.Errorf("packed: %+v\nplain: %+v", got, want)
	}
}

func TestRunsItselfAgain(t *testing.T) {
	wantOutput(t, run(t, exec.Command(packedProbe(t), "again")), "init\nstamped tagged\n<nil>")
}

// BenchmarkStartUp starts the plain and the packed program in turn.
func BenchmarkStartUp(b *testing.B) {
	plain, packed := plainProbe(b), packedProbe(b)
	start := func(app string) float64 {
		began := time.Now()
		check(b, exec.Command(app, "flags").Run())
		return time.Since(began).Seconds() * 1e3
	}
	var plainTime, packedTime float64
	for b.Loop() {
		plainTime += start(plain)
		packedTime += start(packed)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plainTime/float64(b.N), "plain-ms")
	b.ReportMetric((packedTime-plainTime)/float64(b.N), "extra-ms")
}
