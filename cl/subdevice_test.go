package cl_test

import (
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

// PoCL reads a sub-device after its context is gone, so none is ever released there.
func TestPoCLKeepsAndReusesSubDevices(t *testing.T) {
	platform := cltest.Default()
	platform.Name = "Portable Computing Language"
	fake := cltest.New(platform)
	for range 3 {
		whole := must(cl.Devices(cl.WithDriver(fake)))(t)[0]
		parts := append(must(whole.SplitEqually(4))(t), must(whole.SplitByCounts(3))(t)...)
		c := must(cl.Open(cl.WithDevices(parts[2])))(t)
		if units := c.Device().Info().ComputeUnits; units != 3 {
			t.Errorf("the part has %d compute units, want 3", units)
		}
		for _, part := range parts {
			part.Release()
		}
		check(t, c.Close())
		wantError(t, errOf(cl.Open(cl.WithDevices(parts[0]))), cl.ErrReleased, "sub-device")
	}
	if held, releases := fake.Handles(), fake.Count("clReleaseDevice"); len(held) != 3 || releases != 0 {
		t.Errorf("after %d releases the driver holds %q, want the 3 sub-devices", releases, held)
	}
}
