package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/opencl/opencl/internal/testenv"
)

// programs holds the test programs, each built at first use.
var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "clstatic test"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

var (
	probeTags = "mine"
	probe     = build{tags: &probeTags, args: []string{"-ldflags", "-X main.stamp=stamped", "./testdata/probe"}}

	packedProbe = program("packed", func(path string) error { return pack(path, probe) })
	plainProbe  = program("plain", func(path string) error { return probe.run(path) })
	taggedProbe = program("tagged", func(path string) error { return probe.run(path, "noopencl") })
	packedDemo  = program("cldemo", func(path string) error { return pack(path, build{args: []string{"../cldemo"}}) })
)

func program(name string, create func(path string) error) func(testing.TB) string {
	once := sync.OnceValue(func() error { return create(filepath.Join(programs, name)) })
	return func(t testing.TB) string {
		t.Helper()
		needGo(t)
		check(t, once())
		return filepath.Join(programs, name)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	return path
}

type result struct {
	stdout, stderr string
	code           int
}

func run(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		if errors.Is(err, os.ErrPermission) && cmd.SysProcAttr != nil {
			testenv.Missing(t, "chroot needs root or user namespaces: "+err.Error())
		}
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// wantOutput checks a run of the probe, whose init function prints one line.
func wantOutput(t *testing.T, got result, want string) {
	t.Helper()
	if want = "init\n" + want + "\n"; got.stdout != want || got.code != 0 {
		t.Errorf("got %+v, want output %q", got, want)
	}
}

// jailed runs /app in a root folder that holds the given files alone: no /proc,
// /dev or /tmp. The map leads from paths inside to paths outside.
func jailed(t *testing.T, files map[string]string, args ...string) result {
	t.Helper()
	root := t.TempDir()
	for inside, outside := range files {
		data, err := os.ReadFile(outside)
		check(t, err)
		check(t, os.MkdirAll(filepath.Join(root, filepath.Dir(inside)), 0o755))
		check(t, os.WriteFile(filepath.Join(root, inside), data, 0o755))
	}
	cmd := exec.Command("/app", args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Chroot: root}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return run(t, cmd)
}

func wantFileType(t *testing.T, path string, words ...string) {
	t.Helper()
	got := run(t, exec.Command(tool(t, "file"), "-b", path))
	for _, word := range words {
		if !strings.Contains(got.stdout, word) {
			t.Errorf("file says %q, want %q", got.stdout, word)
		}
	}
}

// needOpenCL asks the plain program, so that a fault in packing cannot cause a skip.
func needOpenCL(t *testing.T) {
	t.Helper()
	if got := run(t, exec.Command(plainProbe(t), "kernel")); strings.Contains(got.stdout, "unavailable") {
		testenv.Missing(t, got.stderr)
	}
}
