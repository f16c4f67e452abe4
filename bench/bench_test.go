package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for the benchmark in child processes.
func TestMain(m *testing.M) {
	const asChild = "OPENCL_BENCH_TEST_CHILD"
	if os.Getenv(asChild) != "" {
		main()
		return
	}
	check(os.Setenv(asChild, "1"))
	m.Run()
}

func took(times ...float64) *contender { return &contender{name: "C", times: times} }

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		target       target
		ours, theirs float64
		want         string
	}{
		{timesAsFast(2), 100, 200, met},
		{timesAsFast(2), 101, 200, missed},
		{within(1.1), 109, 100, met},
		{within(1.1), 111, 100, missed},
		{neverBehind, 400, 100, met},
		{neverBehind, 401, 100, missed},
		{neverBehind, 104_000, 100_000, met},
		{neverBehind, 106_000, 100_000, missed},
		{timesAsFast(2).only("on a GPU", false), 200, 100, ""},
		{noTarget, 200, 100, ""},
	} {
		if got := compare("", took(c.ours), took(c.theirs), c.target).Verdict; got != c.want {
			t.Errorf("%v against %v for %q is %q, want %q", c.ours, c.theirs, c.target.text, got, c.want)
		}
	}
}

func TestRowShowsMediansAndSpread(t *testing.T) {
	got := compareMoving(2_000_000, "w", took(9e9, 1.1e6, 1e6, 0.9e6, 1), took(1, 4.4e6, 4e6, 3.6e6, 9e9), timesAsFast(4))
	want := row{"w", "1.00 ms ±10%, 2.00 GB/s", "C: 4.00 ms ±10%, 0.50 GB/s", "4.00×", "≥ 4×", met, false, "", "C", 4}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestContendersTakeTurns(t *testing.T) {
	var order string
	noting := func(name string) *contender {
		return &contender{run: func(int) time.Duration { order += name; return 1 }}
	}
	raceRounds(20, noting("a"), noting("b"))
	rounds := map[string]int{}
	for i := 0; i < len(order); i += 2 {
		rounds[order[i:i+2]]++
	}
	if rounds["ab"] == 0 || rounds["ba"] == 0 || rounds["ab"]+rounds["ba"] != 20 {
		t.Errorf("they ran in the order %s", order)
	}
}

func TestRunOnTheDoNothingDriver(t *testing.T) {
	t.Setenv(scratchVariable, t.TempDir())
	t.Setenv("OPENCL_DEVICE", "")
	t.Setenv("OPENCL_PLATFORM", "")
	t.Setenv("OPENCL_LIBRARY", nullDriver())
	out, err := exec.Command(os.Args[0], "-rows", "launch/null|sizes$|command", "-time", "1ms", "-largest", "1", "-python", "/none").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, want := range []string{
		"| cgo: ", "| RegisterFunc: ", "| 0 allocations |", "| `Read` of 1 MiB |", "the worst of every size from 4 B to 1 MiB",
		"not run: fork/exec /none", "not run: the device has no cl_khr_command_buffer",
	} {
		if !strings.Contains(string(out), want) {
			t.Errorf("the output lacks %q:\n%s", want, out)
		}
	}
}
