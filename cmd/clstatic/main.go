// Clstatic builds a Go program that uses OpenCL as one statically linked Linux
// file. The file loads drivers through glibc or musl where the host has either,
// and elsewhere still starts, with cl.Open giving cl.ErrUnavailable.
//
// Usage:
//
//	clstatic -o FILE [build flags] [package]
//
// The build flags and GOARCH mean what they do to go build; cgo is always off.
// docs/platforms.md lists how a packed program differs from a plain one.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
)

const usage = `usage: clstatic -o FILE [build flags] [package]

Builds a Go program that uses OpenCL as one statically linked Linux file.
The build flags and GOARCH are those of go build.
`

func main() {
	output, b, err := parseArgs(os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
		return
	case err != nil:
		fmt.Fprintf(os.Stderr, "clstatic: %v\n%s", err, usage)
		os.Exit(2)
	}
	if err := pack(output, b); err != nil {
		fmt.Fprintln(os.Stderr, "clstatic:", err)
		os.Exit(1)
	}
}

// parseArgs takes out the two flags that clstatic must know. Package flag would
// refuse the rest, which belong to go build.
func parseArgs(args []string) (output string, b build, err error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := splitFlag(arg)
		if name == "h" || name == "help" {
			return "", build{}, flag.ErrHelp
		}
		if name != "o" && name != "tags" {
			b.args = append(b.args, arg)
			continue
		}
		if !hasValue {
			if len(args) == 0 {
				return "", build{}, fmt.Errorf("-%s needs a value", name)
			}
			value, args = args[0], args[1:]
		}
		if name == "o" {
			output = value
		} else {
			b.tags = &value
		}
	}
	if output == "" {
		return "", build{}, errors.New("name the output file with -o")
	}
	return output, b, nil
}

// splitFlag splits -name=value or --name=value. An operand has no name.
func splitFlag(arg string) (name, value string, hasValue bool) {
	rest, isFlag := strings.CutPrefix(arg, "-")
	if !isFlag {
		return "", "", false
	}
	return strings.Cut(strings.TrimPrefix(rest, "-"), "=")
}
