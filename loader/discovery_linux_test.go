//go:build !noopencl && !android && (386 || amd64 || arm || arm64)

package loader_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/loader"
)

func driver(t *testing.T, name string, flags ...string) string {
	return compile(t, "driver", append(flags, `-DNAME="`+name+`"`)...)
}

// folder makes a folder of files. A content that starts with "->" makes a link.
func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		var err error
		if target, ok := strings.CutPrefix(content, "->"); ok {
			err = os.Symlink(target, filepath.Join(dir, name))
		} else {
			err = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// A machine hides the real libraries behind its own. One left empty does not load.
type machine struct {
	system, nvidia string
	vendors        map[string]string
	dir            string
	env            []string
}

// discover returns what Open finds on the machine: "found [names]" or an error.
func (m machine) discover(t *testing.T) string {
	if os.Getenv("OPENCL_TEST_EXEC") != "" {
		t.Skip("the wrapper that runs this binary owns the library path")
	}
	files := map[string]string{"libOpenCL.so": "", "libOpenCL.so.1": "", "libnvidia-opencl.so.1": ""}
	for name, target := range map[string]string{"libOpenCL.so.1": m.system, "libnvidia-opencl.so.1": m.nvidia} {
		if target != "" {
			files[name] = "->" + target
		}
	}
	return runChild(t, "TestDiscovery", m.dir, append([]string{
		"LD_LIBRARY_PATH=" + folder(t, files), "OPENCL_VENDOR_PATH=" + folder(t, m.vendors),
		"OCL_ICD_VENDORS=", "OCL_ICD_FILENAMES=", "OPENCL_LIBRARY=", "OPENCL_LAYERS=",
	}, m.env...)...)
}

// report is the child's side of discover.
func report(t *testing.T) {
	env := os.Environ()
	var racers sync.WaitGroup
	systems := make([]*loader.System, 8)
	for i := range systems {
		racers.Go(func() { systems[i], _ = loader.Open("") })
	}
	racers.Wait()
	if len(slices.Compact(systems)) != 1 || !slices.Equal(env, os.Environ()) {
		t.Error("Open gave several Systems, or changed the environment")
	}
	platforms, err := platformsOf("")
	if err != nil {
		fmt.Printf("unavailable=%t library=%t driver=%t: %v\n", errors.Is(err, clerrors.ErrUnavailable),
			!errors.Is(err, clerrors.ErrNoLibrary), !errors.Is(err, clerrors.ErrNoDriver), err)
	}
	var names []string
	for _, p := range platforms {
		names = append(names, nameOf(p))
		fmt.Printf("clFinish=%d clFlush=%t clCreateSubDevices=%t\n", int32(call(p, "clFinish", 47, 0)),
			p.Symbol("clFlush", 46) != 0, p.Symbol("clCreateSubDevices", 93) != 0)
	}
	fmt.Println("found", names)
}

func TestDiscovery(t *testing.T) {
	if inChild() {
		report(t)
		return
	}
	system := compile(t, "loader", "-ldl")
	a, copyOfA, b, nvidia := driver(t, "A"), driver(t, "A"), driver(t, "B"), driver(t, "NVIDIA")
	failing := driver(t, "failing", "-DON_START=return -6")
	old := driver(t, "old", `-DVERSION="OpenCL 1.1 "`, "-DSLOTS=89")
	both := map[string]string{"a.icd": a + "\n", "b.icd": b, "notes.txt": nvidia}
	cwd := folder(t, map[string]string{"libhere.so": "->" + a, "libOpenCL.so.1": "->" + system, "here.icd": a})
	lists := func(drivers ...string) string { return "TEST_LOADER_DRIVERS=" + strings.Join(drivers, ":") }
	type env = []string

	for _, test := range []struct {
		name string
		machine
		want []string
	}{
		{"the library comes first", machine{system: system, vendors: both, env: env{lists(b)}}, []string{"found [B]"}},
		{"no library", machine{vendors: both}, []string{"found [A B]", "clFinish=47"}},
		{"a library that finds nothing", machine{system: system, vendors: both}, []string{"found [A B]"}},
		{"nothing", machine{}, []string{"unavailable=true library=false driver=true", "libOpenCL.so.1: ", "libOpenCL.so: ", "too short"}},
		{"no driver", machine{system: system, vendors: map[string]string{"x.icd": "libgone.so"}},
			[]string{"unavailable=true library=true driver=false", "x.icd: libgone.so: "}},
		{"broken drivers hide no other", machine{vendors: map[string]string{"1.icd": "libgone.so", "2.icd": failing, "3.icd": "", "4.icd": system, "5.icd": b}},
			[]string{"found [B]"}},
		{"NVIDIA without a file", machine{system: system, nvidia: nvidia, env: env{lists(a)}}, []string{"found [A NVIDIA]"}},
		{"NVIDIA alone", machine{nvidia: nvidia}, []string{"found [NVIDIA]"}},
		{"NVIDIA everywhere", machine{system: system, nvidia: nvidia, env: env{lists(nvidia, a, nvidia), "OCL_ICD_FILENAMES=libnvidia-opencl.so.1"}},
			[]string{"found [NVIDIA A]"}},
		{"file names left out", machine{system: system, env: env{lists(a), "OCL_ICD_FILENAMES=:" + b + "::" + copyOfA + ":" + b}}, []string{"found [A B]"}},
		{"vendors: a folder", machine{nvidia: nvidia, env: env{"OCL_ICD_VENDORS=" + folder(t, both)}}, []string{"found [A B]"}},
		{"vendors: a name", machine{nvidia: nvidia, vendors: both, env: env{"OCL_ICD_VENDORS=b.icd"}}, []string{"found [B]"}},
		{"vendors: a path", machine{vendors: both, env: env{"OCL_ICD_VENDORS=" + cwd + "/here.icd"}}, []string{"found [A]"}},
		{"vendors: a library", machine{vendors: both, env: env{"OCL_ICD_VENDORS=" + b}}, []string{"found [B]"}},
		{"vendors beat file names", machine{system: system, nvidia: nvidia, env: env{lists(nvidia, a), "OCL_ICD_VENDORS=" + a, "OCL_ICD_FILENAMES=" + nvidia}},
			[]string{"found [A]"}},
		{"vendors: an empty folder beats file names", machine{system: system, env: env{lists(a), "OCL_ICD_VENDORS=" + t.TempDir(), "OCL_ICD_FILENAMES=" + a}},
			[]string{"found []", "OCL_ICD_VENDORS"}},
		{"a named library", machine{nvidia: nvidia, vendors: both, env: env{lists(b), "OPENCL_LIBRARY=" + system, "OCL_ICD_FILENAMES=" + a}},
			[]string{"found [B]", "clFinish=1 clFlush=false"}},
		{"a named driver", machine{system: system, env: env{lists(a), "OPENCL_LIBRARY=" + b}}, []string{"found [B]"}},
		{"a named library that is missing", machine{system: system, vendors: both, env: env{"OPENCL_LIBRARY=/gone.so"}},
			[]string{"library=false", "/gone.so: ", "found []"}},
		{"the working directory", machine{dir: cwd, vendors: map[string]string{"1.icd": "./libhere.so", "2.icd": "libhere.so"}, env: env{"OCL_ICD_FILENAMES=./libhere.so"}},
			[]string{"found []", "working directory"}},
		{"an .icd file in the working directory", machine{dir: cwd, env: env{"OCL_ICD_VENDORS=here.icd"}}, []string{"found []"}},
		{"direct calls and empty slots", machine{system: system, env: env{lists(a)}}, []string{"clFinish=47 clFlush=false clCreateSubDevices=false"}},
		{"layers are not bypassed", machine{system: system, env: env{lists(a), "OPENCL_LAYERS=x"}}, []string{"clFinish=1 clFlush=false"}},
		{"a preloaded library is the only one", machine{nvidia: nvidia, vendors: both, env: env{lists(b), "LD_PRELOAD=" + system}}, []string{"found [B]", "clFinish=1 "}},
		{"a preloaded library that finds nothing", machine{vendors: both, env: env{"LD_PRELOAD=" + system}}, []string{"library=true driver=false", system + " (preloaded"}},
		{"the system's library, preloaded", machine{system: system, nvidia: nvidia, env: env{lists(a), "LD_PRELOAD=" + system}}, []string{"found [A NVIDIA]", "clFinish=47"}},
		{"a named library beats a preloaded one", machine{env: env{lists(a), "LD_PRELOAD=" + system, "OPENCL_LIBRARY=" + b}}, []string{"found [B]"}},
		{"a preloaded tracer", machine{system: system, env: env{lists(a), "LD_PRELOAD=" + compile(t, "tracer", "-DWHOLE", "-ldl")}}, []string{"found [A]", "clFinish=101"}},
		{"a tracer of one call", machine{system: system, env: env{lists(a), "LD_PRELOAD=" + compile(t, "tracer", "-ldl")}}, []string{"found [A]", "clFinish=101"}},
		{"a short table", machine{system: system, env: env{lists(old)}}, []string{"found [old]", "clCreateSubDevices=false"}},
		{"cl_khr_icd 2.0", machine{env: env{"OCL_ICD_VENDORS=" + driver(t, "new", "-DICD2")}}, []string{"found [new]", "clFinish=47 clFlush=false"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := test.discover(t)
			for _, want := range test.want {
				if !strings.Contains(got, want) {
					t.Errorf("want %q in:\n%s", want, got)
				}
			}
		})
	}
}

// The driver aborts if its handler is ever in place, however briefly.
func TestDriversNeverReplaceHandlers(t *testing.T) {
	system := compile(t, "loader", "-ldl")
	for _, linking := range [][]string{{"-Wl,-z,lazy"}, {"-Wl,-z,now,-z,relro", "-fno-plt"}, {"-Wl,--hash-style=sysv"}} {
		llvm := compile(t, "crashhandler", linking...)
		greedy := driver(t, "greedy", "-DON_START=int install(void); if (install()) abort()", llvm)
		for _, m := range []machine{
			{system: system, env: []string{"TEST_LOADER_DRIVERS=" + greedy}},
			{vendors: map[string]string{"greedy.icd": greedy}},
		} {
			if got := m.discover(t); !strings.Contains(got, "found [greedy]") {
				t.Errorf("linked with %v: %s", linking, got)
			}
		}
	}
}

func TestICDFilesAsPeopleSaveThem(t *testing.T) {
	const name = "/opt/dé jà/libcl.so"
	utf16 := "\xff\xfe"
	for _, r := range name + "\r\n" {
		utf16 += string([]byte{byte(r), 0})
	}
	for content, wantErr := range map[string]string{
		name: "", name + "\r\n": "", "\ufeff" + name: "", utf16: "", "\n\n \t" + name + "  \n\n": "", name + "\r": "",
		" \n": "empty", strings.Repeat("x", 1<<20): "at most", "->/dev/zero": "not a text file", "->gone": "no such file",
	} {
		t.Setenv("OCL_ICD_VENDORS", folder(t, map[string]string{"x.icd": content}))
		got := loader.Drivers()[0]
		if wantErr == "" && (got.Library != name || got.Err != nil) || !strings.Contains(fmt.Sprint(got.Err), wantErr) {
			t.Errorf("%.40q: got %+v, want the error %q", content, got, wantErr)
		}
	}
}

func TestWhatADriverPrintsReachesAPipe(t *testing.T) {
	talker := driver(t, "talker", "-include", "stdio.h", `-DON_START=printf("from a kernel")`)
	if got := (machine{vendors: map[string]string{"a.icd": talker}}).discover(t); !strings.Contains(got, "from a kernel") {
		t.Errorf("got %q", got)
	}
}
