// Probe reports what a packed program sees. Its first argument says what to do.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/opencl/opencl/cl"
)

var stamp, tag string

func init() { fmt.Println("init") }

func main() {
	switch os.Args[1] {
	case "echo":
		fmt.Printf("%q\n%q\n", os.Args, os.Environ())
		_, _ = io.Copy(os.Stdout, os.Stdin)
		fmt.Fprint(os.Stderr, "to stderr")
		os.Exit(42)
	case "flags":
		fmt.Println(stamp, tag)
	case "wait":
		c := make(chan os.Signal, 1)
		signal.Notify(c, syscall.SIGUSR1)
		fmt.Println(os.Getpid())
		fmt.Println(<-c)
		time.Sleep(time.Minute)
	case "inherit":
		fmt.Println(signal.Ignored(syscall.SIGHUP))
		run("sh", "-c", "ulimit -Sn; ls /proc/self/fd")
	case "again":
		run("/proc/self/exe", "flags")
	case "kernel":
		if sum, err := add(); errors.Is(err, cl.ErrUnavailable) {
			fmt.Println("unavailable")
			fmt.Fprintln(os.Stderr, err)
		} else {
			fmt.Println(sum, err)
		}
	}
}

func run(name string, args ...string) {
	out, err := exec.Command(name, args...).Output()
	fmt.Printf("%s%v\n", out, err)
}

func add() ([]int32, error) {
	c, err := cl.Open()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	prog, err := c.Build(`kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }`)
	if err != nil {
		return nil, err
	}
	k, err := prog.Kernel("add")
	if err != nil {
		return nil, err
	}
	q, xs := c.Queue(), []int32{1, 2, 3}
	x, err := cl.Upload(q, xs)
	if err != nil {
		return nil, err
	}
	if err := q.Launch(k, cl.Range(len(xs)), x, 10); err != nil {
		return nil, err
	}
	return xs, x.Read(q, xs)
}
