package tuning_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/opencl/opencl/tuning"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "k.tuning")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "main.par_0=5000000000\ndefault_tile_size=8\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		clean, utf16, "\ufeff" + clean, strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", "\r\n"),
		"-- caf\xe9 x=1\n\n \t\n  main.par_0 =\t5000000000 -- found by search\n\ndefault_tile_size= 8\u00a0\n",
	} {
		c := oneOfEach(t)
		if err := c.Load(write(t, text)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
		wantOptions(t, c, gpu, "LOCKSTEP_WIDTH=32 g=256 n=40 t=8 r=2 main_par_0=5000000000 B=7")
	}
}

func TestBadLinesNameFileAndLineAndChangeNothing(t *testing.T) {
	for line, want := range map[string]string{
		"x=1":                   `unknown size "x"; the names are g, n,`,
		"g=":                    "no value",
		"g=-1":                  "negative",
		"g=--1":                 "no value",
		"g=12abc":               "not a whole number",
		"g=1.5":                 "not a whole number",
		"g=9223372036854775808": "64 bits",
		"g 4":                   "name=value",
		"=4":                    "name=value",
	} {
		c := oneOfEach(t)
		wantError(t, c.Load(write(t, "g=8\r\n\r\n"+line)), "k.tuning:3: ", want)
		if v := c.Sizes()[0].Value; v != 0 {
			t.Errorf("%q: the line before it was applied", line)
		}
	}
}

func TestHugeFileIsRefused(t *testing.T) {
	path := write(t, "")
	if err := os.Truncate(path, 1<<30); err != nil {
		t.Fatal(err)
	}
	wantError(t, oneOfEach(t).Load(path), "k.tuning", "limit of 1 MiB")
}

func FuzzParse(f *testing.F) {
	f.Add("g=1\n-- c\r\n default_threshold = 2 -- d")
	f.Add("\xff\xfeg\x00=\x001\x00")
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := tuning.Parse(strings.NewReader(text), "f")
		c := oneOfEach(t)
		if err != nil || c.Apply(settings...) != nil {
			return
		}
		r, err := c.Resolve(gpu, nil)
		if g, _ := r.Value("g"); err != nil || g < 1 || g > gpu.MaxGroupSize {
			t.Errorf("group size %d, %v", g, err)
		}
	})
}

// The time a line should be the same at each size.
func BenchmarkParseAndApply(b *testing.B) {
	for _, lines := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			c, text := oneOfEach(b), strings.Repeat("main.par_0=67968\n", lines)
			for b.Loop() {
				settings, err := tuning.Parse(strings.NewReader(text), "f")
				if err != nil || c.Apply(settings...) != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
		})
	}
}
