// Command cldemo checks, describes and exercises the OpenCL devices of a
// machine. With no command it runs a smoke test on the best device; "cldemo -h"
// lists the commands.
//
// Results go to standard output and notes to standard error. The exit status is
// 0 for a pass, 1 for a failure, 2 for bad usage and 3 for no usable OpenCL.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/opencl/opencl/cl"
)

// An action runs a command on the operands that follow its flags.
type action func(a *app, operands []string) error

// A command is one row of the help. Its setup declares the command's own flags
// and returns the action that reads them.
type command struct {
	name     string
	operands string // as the help shows them; "" refuses any
	summary  string
	setup    func(*flag.FlagSet) action
}

var commands = []command{
	{"list", "", "list platforms and devices, with the #k that picks each", listCommand},
	{"info", "", "print the full report of each device", infoCommand},
	{"doctor", "", "say why OpenCL does not work here, and how to fix it", doctorCommand},
	{"build", "FILE", "compile a file, and print its kernels' signatures or the log", buildCommand},
	{"run", "FILE KERNEL ARG...", "run one kernel; an ARG is 487, a list 1,2,3, zeros:N, random:N, @file or local:N", runCommand},
	{"tune", "FILE KERNEL ARG...", "find the fastest sizes for one kernel; give each as -size NAME=8,16,32", tuneCommand},
	{"sizes", "[FILE]", "print the tuning sizes as they resolve on the device", sizesCommand},
	{"cache", "", "show the program cache, or clear it", cacheCommand},
	{"bench", "", "measure transfers, memory bandwidth, launch latency and FLOP/s", benchCommand},
}

// smoke is what runs when no command is named.
var smoke = command{"", "", "run the smoke test on the chosen device", smokeCommand}

const (
	exitPass = iota
	exitFail
	exitUsage
	exitUnavailable
)

// An exitError ends the program with a status, after the command has itself
// said what there is to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	os.Exit((&app{stdout: os.Stdout, stderr: os.Stderr}).main(os.Args[1:]))
}

// main runs a command line and returns the exit status.
func (a *app) main(args []string) int {
	cmd, err := a.dispatch(args)
	var status exitError
	switch {
	case err == nil:
		return exitPass
	case errors.As(err, &status):
		return int(status)
	case errors.As(err, new(usageError)):
		a.notef("%v\nRun %q for help.", err, cmd.title()+" -h")
		return exitUsage
	case errors.Is(err, cl.ErrUnavailable):
		a.notef("%v\nRun \"cldemo doctor\" for the cause and the fix.", err)
		return exitUnavailable
	}
	a.notef("%+v", err)
	return exitFail
}

// dispatch finds the command and runs it. The common flags may stand on either
// side of the command's name.
func (a *app) dispatch(args []string) (command, error) {
	cmd := smoke
	flags, run, err := a.parse(cmd, args)
	if err == nil && flags.NArg() > 0 {
		if cmd, err = subcommand(flags); err == nil {
			flags, run, err = a.parse(cmd, flags.Args()[1:])
		}
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		cmd.help(a.stdout, flags)
		return cmd, nil
	case err != nil:
		return cmd, usageError{err}
	case cmd.operands == "" && flags.NArg() > 0:
		return cmd, usagef("%s takes no operands, but got %q", cmd.name, flags.Arg(0))
	}
	return cmd, run(a, flags.Args())
}

func (a *app) parse(cmd command, args []string) (*flag.FlagSet, action, error) {
	flags := flag.NewFlagSet(cmd.title(), flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	a.commonFlags(flags)
	run := cmd.setup(flags)
	return flags, run, flags.Parse(detachValues(flags, args))
}

// detachValues splits -DN=4 and -Ifolder, as compilers take them, into the two
// words that package flag wants.
func detachValues(flags *flag.FlagSet, args []string) []string {
	var words []string
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "--" {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		f, n := flags.Lookup(name), 1
		if f == nil && len(name) > 1 && (args[0][1] == 'D' || args[0][1] == 'I') {
			words, args = append(words, args[0][:2], args[0][2:]), args[1:]
			continue
		}
		if f != nil && !hasValue && !isSwitch(f) {
			n = min(2, len(args))
		}
		words, args = append(words, args[:n]...), args[n:]
	}
	return append(words, args...)
}

func isSwitch(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}

// subcommand returns the command that follows the smoke test's flags.
func subcommand(flags *flag.FlagSet) (cmd command, err error) {
	name := flags.Arg(0)
	if name == "help" {
		return smoke, flag.ErrHelp
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		return smoke, fmt.Errorf("unknown command %q", name)
	}
	var common flag.FlagSet
	new(app).commonFlags(&common)
	flags.Visit(func(f *flag.Flag) {
		if common.Lookup(f.Name) == nil {
			err = fmt.Errorf("-%s before %q is a flag of the smoke test; a command's own flags follow its name", f.Name, name)
		}
	})
	return commands[i], err
}

func (c command) title() string { return strings.TrimSpace("cldemo " + c.name) }

func (c command) help(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "Usage: %s\n    %s\n", strings.TrimSpace(c.title()+" [flags] "+c.operands), c.summary)
	if c.name == "" {
		fmt.Fprint(w, "\nOr: cldemo COMMAND [flags] [operands]\n")
		for _, sub := range commands {
			if sub.summary != "" {
				fmt.Fprintf(w, "    %-8s%s\n", sub.name, sub.summary)
			}
		}
	}
	fmt.Fprint(w, "\nFlags:\n")
	flags.SetOutput(w)
	flags.PrintDefaults()
	fmt.Fprint(w, "\nExit status: 0 pass, 1 fail, 2 usage, 3 no usable OpenCL.\n")
}
