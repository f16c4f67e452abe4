package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A build is the user's go build command.
type build struct {
	tags *string  // the value of -tags; nil leaves the choice to GOFLAGS
	args []string // the other flags, then the package
}

// run builds the program into output, with extra tags beside the user's.
func (b build) run(output string, extra ...string) error {
	tags, err := b.userTags()
	if err != nil {
		return err
	}
	flags := []string{"build", "-o", output, "-tags=" + strings.Join(append(tags, extra...), ",")}
	_, err = runGo(nil, slices.Concat(flags, b.args)...)
	return err
}

// userTags asks the go command, which knows GOFLAGS and both list syntaxes.
func (b build) userTags() ([]string, error) {
	args := []string{"list", "-f", `{{join context.BuildTags " "}}`}
	if b.tags != nil {
		args = append(args, "-tags="+*b.tags)
	}
	out, err := runGo(nil, append(args, "unsafe")...)
	return strings.Fields(out), err
}

// runGo runs the go command for Linux with cgo off, and returns its output.
func runGo(env []string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = slices.Concat(os.Environ(), []string{"GOOS=linux", "CGO_ENABLED=0"}, env)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
