package textfile_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/opencl/opencl/internal/textfile"
)

func ExampleDecode() {
	text, err := textfile.Decode("\ufeffa\r\nb", 1<<20)
	fmt.Printf("%q %v\n", text, err)
	// Output: "a\nb" <nil>
}

func TestRead(t *testing.T) {
	for in, want := range map[string]string{
		"":                               "",
		"a\r\n\x1a":                      "a\n",
		"a":                              "a",
		"\xef\xbb\xbfa\rb\r\n":           "a\nb\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00":   "é\n",
		"\xfe\xff\x00\xe9\x00\r\x00\x0a": "é\n",
		"caf\xe9\x00":                    "caf\xe9",
	} {
		if got, err := textfile.Read(strings.NewReader(in), 1<<20); got != want || err != nil {
			t.Errorf("Read(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	endless := rand.NewChaCha8([32]byte{})
	if _, err := textfile.Read(endless, 1<<20); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("endless input: %v", err)
	}
	if _, err := textfile.Decode("a\x00b\x00", 1<<20); err == nil || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("UTF-16 with no mark: %v", err)
	}
}
