package quirk_test

import (
	"testing"

	"github.com/opencl/opencl/internal/quirk"
)

func TestNanoseconds(t *testing.T) {
	const second = 24_000_000 // in ticks
	for _, c := range []struct {
		platform, device string
		counter, want    uint64
	}{
		{"Apple", "Apple M1", second, 1e9},
		{"Apple", "Apple M4 Max", 2, 83},
		{"Apple", "Apple M2", 1e10 * second, 1e19}, // 125 times this overflows
		{"Apple", "AMD Radeon Pro 5500M Compute Engine", second, second},
		{"Apple", "Intel(R) UHD Graphics 630", second, second},
		{"rusticl", "Apple M1 (G13G B1)", second, second}, // Asahi Linux
	} {
		if got := quirk.Of(quirk.Identity{Platform: c.platform, Device: c.device}).Nanoseconds(c.counter); got != c.want {
			t.Errorf("%s on %s: %d is %d ns, want %d", c.device, c.platform, c.counter, got, c.want)
		}
	}
}
