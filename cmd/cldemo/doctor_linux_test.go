//go:build !noopencl

package main

import (
	"debug/elf"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencl/opencl/internal/testenv"
)

func doctorDriver(t *testing.T, name string, flags ...string) string {
	t.Helper()
	source, err := os.ReadFile("../../testdata/drivers/driver.c")
	if err != nil {
		t.Fatal(err)
	}
	return testenv.SharedLibrary(t, "driver", "#include <stdio.h>\n"+string(source), append(flags, `-DNAME="`+name+`"`)...)
}

// doctorMachine makes a machine with no ICD loader and these .icd files.
func doctorMachine(t *testing.T, icds map[string]string) {
	t.Helper()
	if os.Getenv("OPENCL_TEST_EXEC") != "" {
		t.Skip("this binary cannot start itself")
	}
	dir := filepath.Join(t.TempDir(), "it's here")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	icds["libOpenCL.so.1"], icds["libOpenCL.so"] = "", ""
	for name, content := range icds {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range map[string]string{
		"OCL_ICD_VENDORS": dir, "LD_LIBRARY_PATH": dir, "OCL_ICD_FILENAMES": "", "OPENCL_LIBRARY": "", "RUSTICL_ENABLE": "",
		"OPENCL_DEVICE": "", "OPENCL_PLATFORM": "", "GORACE": "atexit_sleep_ms=0",
	} {
		t.Setenv(name, value)
	}
}

func expectFinding(t *testing.T, findings []finding, subject, status string, texts ...string) {
	t.Helper()
	i := slices.IndexFunc(findings, func(f finding) bool { return strings.Contains(f.Kind+" "+f.Subject, subject) })
	if i < 0 {
		t.Errorf("nothing on %s in:\n%s", subject, findingsText(findings))
		return
	}
	got := string(findingsText(findings[i : i+1]))
	for _, text := range append(texts, status+" ") {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func TestDoctorNamesEachBrokenDriver(t *testing.T) {
	dependency := testenv.SharedLibrary(t, "dep", "int dep;", "-Wl,-soname,libdoctor-gone.so.3")
	foreign := doctorDriver(t, "foreign")
	image, err := os.ReadFile(foreign)
	if err != nil {
		t.Fatal(err)
	}
	binary.LittleEndian.PutUint16(image[18:], uint16(elf.EM_SPARCV9))
	if err := os.WriteFile(foreign, image, 0o600); err != nil {
		t.Fatal(err)
	}
	doctorMachine(t, map[string]string{
		"good.icd":    doctorDriver(t, "Good GPU", `-DON_START=write(1, "chatter", 7)`),
		"aborts.icd":  doctorDriver(t, "aborts", `-DON_START=fputs("bad firmware\n", stderr); abort()`),
		"exits.icd":   doctorDriver(t, "exits", "-DON_START=_exit(0)"),
		"hangs.icd":   doctorDriver(t, "hangs", "-DON_START=for (;;) pause()"),
		"fails.icd":   doctorDriver(t, "fails", "-DON_START=return -6"),
		"needy.icd":   doctorDriver(t, "needy", "-Wl,--no-as-needed", dependency),
		"rusticl.icd": doctorDriver(t, "rusticl", "-DDEVICES=0"),
		"foreign.icd": foreign, "other.icd": dependency, "missing.icd": "/nowhere/libcl.so", "empty.icd": "\n",
	})
	findings := doctor{host: host{system: "debian"}, limit: 4 * time.Second}.examine()
	expectFinding(t, findings, "good.icd", findingOK, "[Good GPU]")
	expectFinding(t, findings, "aborts.icd", findingProblem, "crashed: SIGABRT", "bad firmware", "sudo mv '", `it'\''s here/aborts.icd.off'`)
	expectFinding(t, findings, "exits.icd", findingProblem, "ended the process")
	expectFinding(t, findings, "hangs.icd", findingProblem, "hung", "4s")
	expectFinding(t, findings, "fails.icd", findingNote, "CL_OUT_OF_HOST_MEMORY")
	expectFinding(t, findings, "needy.icd", findingProblem, "missing dependency", "apt-file search libdoctor-gone.so.3")
	expectFinding(t, findings, "rusticl.icd", findingNote, "no device", "export RUSTICL_ENABLE=")
	expectFinding(t, findings, "foreign.icd", findingProblem, "wrong architecture", "SPARCV9")
	expectFinding(t, findings, "other.icd", findingProblem, "not an OpenCL library")
	expectFinding(t, findings, "missing.icd", findingProblem, "/nowhere/libcl.so", "missing: ")
	expectFinding(t, findings, "empty.icd", findingProblem, "is empty")
	expectFinding(t, findings, "result", findingProblem, "takes down")
}

func TestDoctorExitStatus(t *testing.T) {
	doctorMachine(t, map[string]string{})
	cldemo(t, nil, "doctor").expect(t, exitUnavailable, "libOpenCL.so.1", "no working driver", "unset OCL_ICD_VENDORS",
		thisHost().remedyNoLoader(), thisHost().remedyNoDriver())
	cldemo(t, nil, "doctor", "-timeout", "0").expect(t, exitUsage, "positive")

	doctorMachine(t, map[string]string{"good.icd": doctorDriver(t, "Good GPU"), "missing.icd": "libgone.so"})
	var report struct {
		Usable   bool
		Findings []finding
	}
	cldemo(t, nil, "doctor", "-json").expect(t, exitPass).decode(t, &report)
	if !report.Usable {
		t.Errorf("not usable: %+v", report)
	}
	expectFinding(t, report.Findings, "libOpenCL.so.1", findingNote)
	expectFinding(t, report.Findings, "missing.icd", findingProblem, "missing: ")

	cldemo(t, nil, "doctor", "-library", doctorDriver(t, "Named GPU")).expect(t, exitPass, "works: Named GPU [Named GPU]\n")

	t.Setenv("OPENCL_LIBRARY", "/nowhere/libOpenCL.so")
	if o := cldemo(t, nil, "doctor").expect(t, exitUnavailable, "unset OPENCL_LIBRARY"); strings.Contains(o.stdout, "good.icd") {
		t.Errorf("OPENCL_LIBRARY did not keep the drivers out:\n%s", o.stdout)
	}
}

func TestDoctorBlamesThePreference(t *testing.T) {
	doctorMachine(t, map[string]string{"good.icd": doctorDriver(t, "Good GPU")})
	cldemo(t, nil, "doctor", "-device", "good").expect(t, exitPass, "works")
	cldemo(t, nil, "doctor", "-type", "cpu").expect(t, exitUnavailable, "its type is not CPU")
	for value, reason := range map[string]string{"gtx": `does not contain "gtx"`, "#": "followed by a number"} {
		t.Setenv("OPENCL_DEVICE", value)
		cldemo(t, nil, "doctor").expect(t, exitUnavailable, reason, "drop OPENCL_DEVICE")
	}
}

func TestDoctorChecksDeviceFiles(t *testing.T) {
	h := host{deviceFiles: []string{"/dev/dri/renderD128", "/dev/nvidia0", os.DevNull}, access: func(path string) (string, error) {
		switch path {
		case "/dev/dri/renderD128":
			return "render", fs.ErrPermission
		case "/dev/nvidia0":
			return "", fs.ErrPermission
		}
		return deviceAccess(path)
	}}
	findings := h.deviceFileFindings()
	expectFinding(t, findings, "renderD128", findingProblem, "no permission", "usermod -aG render")
	expectFinding(t, findings, "nvidia0", findingProblem, "chmod a+rw /dev/nvidia0")
	expectFinding(t, findings, os.DevNull, findingOK)

	if os.Getuid() != 0 { // root may open anything
		h.deviceFiles = []string{filepath.Join(t.TempDir(), "locked")}
		if err := os.WriteFile(h.deviceFiles[0], nil, 0o400); err != nil {
			t.Fatal(err)
		}
		expectFinding(t, h.deviceFileFindings(), "locked", findingProblem, "no permission")
	}
}

func TestDoctorFitsTheFixToTheSystem(t *testing.T) {
	for release, want := range map[string]string{
		"VERSION_ID=24\nID=ubuntu\nID_LIKE=debian\n":         "apt install pocl-opencl-icd",
		"ID=\"rocky\"\r\nID_LIKE=\"rhel centos fedora\"\r\n": "dnf install pocl",
		"ID=alpine": "apk add", "ID=unheard-of": "or PoCL for the CPU",
	} {
		if got := (host{system: hostSystem(release)}).remedyNoDriver(); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", release, got, want)
		}
	}
	if got := (host{system: "windows"}).remedyNoLoader(); !strings.Contains(got, "OpenCL.dll") {
		t.Errorf("Windows: %q", got)
	}
	const musl = "Error loading shared library libz.so.1: No such file or directory (needed by /lib/libcl.so)"
	if cause, _ := (host{}).diagnose("/lib/libcl.so", musl); !strings.Contains(cause, "needs libz.so.1,") {
		t.Errorf("musl: %q", cause)
	}
}
