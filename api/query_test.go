package api_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// answering returns a query that behaves as a driver's does.
func answering(answer string) func([]byte) (int, error) {
	return func(b []byte) (int, error) {
		if b != nil && len(b) < len(answer) {
			return 0, clerrors.InvalidValue
		}
		copy(b, answer)
		return len(answer), nil
	}
}

func TestInfo(t *testing.T) {
	if v, err := api.Info[uint32](answering("\x01\x01\x01\x01")); v != 0x01010101 || err != nil {
		t.Errorf("got %#x, %v", v, err)
	}
	if v, err := api.Info[uint32](answering("")); v != 0 || err != nil {
		t.Errorf("an empty answer gave %#x, %v", v, err)
	}
	if _, err := api.Info[uint64](answering("1234")); err == nil || !strings.Contains(err.Error(), "4 bytes, and uint64 has 8") {
		t.Errorf("too large a type gave %v", err)
	}
	if _, err := api.Info[uint16](answering("1234")); !errors.Is(err, clerrors.InvalidValue) {
		t.Errorf("too small a type gave %v", err)
	}
}

func TestInfoSlice(t *testing.T) {
	if v, err := api.InfoSlice[uint16](answering("\x01\x01\x02\x02")); !slices.Equal(v, []uint16{0x101, 0x202}) || err != nil {
		t.Errorf("got %#x, %v", v, err)
	}
	if v, err := api.InfoSlice[uint16](answering("")); v != nil || err != nil {
		t.Errorf("an empty answer gave %#x, %v", v, err)
	}
	if _, err := api.InfoSlice[uint16](answering("123")); err == nil || !strings.Contains(err.Error(), "3 bytes") {
		t.Errorf("half an element gave %v", err)
	}
}

func TestInfoString(t *testing.T) {
	for answer, want := range map[string]string{"": "", "\x00": "", "  Iris Pro \x00\x00": "Iris Pro", "a\x00junk": "a", "no NUL": "no NUL"} {
		if got, err := api.InfoString(answering(answer)); got != want || err != nil {
			t.Errorf("%q gave %q, %v", answer, got, err)
		}
	}
}

func TestListWhoseLengthChanges(t *testing.T) {
	for second, want := range map[int]int{1: 1, 3: 2} {
		got, err := api.List(func(s []int) (int, error) {
			if s == nil {
				return 2, nil
			}
			return second, nil
		})
		if len(got) != want || err != nil {
			t.Errorf("a count of 2 and then %d gave %v, %v", second, got, err)
		}
	}
}

func TestStrings(t *testing.T) {
	for value, want := range map[fmt.Stringer]string{
		api.DeviceTypeInfo:            "CL_DEVICE_TYPE",
		api.DeviceILVersionKHR:        "CL_DEVICE_IL_VERSION",
		api.DeviceInfo(0xbeef):        "0xbeef",
		api.DeviceTypeAll:             "CL_DEVICE_TYPE_ALL",
		api.MemReadOnly | 1<<60:       "CL_MEM_READ_ONLY|0x1000000000000000",
		api.MemFlags(0):               "0x0",
		api.BuildError:                "CL_BUILD_ERROR",
		api.MakeVersion(1023, 1, 409): "1023.1.409",
	} {
		if got := value.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
