package staging

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"unsafe"
)

// newStager returns a Stager over Go memory, and the count of the bytes that it has pinned.
func newStager(mode Mode) (*Stager, *atomic.Int64) {
	pinned := new(atomic.Int64)
	return New(mode, func(size int) ([]byte, func(), error) {
		pinned.Add(int64(size))
		return make([]byte, size), func() { pinned.Add(-int64(size)) }, nil
	}), pinned
}

func TestBlocksOfAnyShapeGoThereAndBack(t *testing.T) {
	s, pinned := newStager(Always)
	for _, size := range [][3]int{{1, 1, 1}, {3<<20 + 1, 1, 1}, {1<<20 + 7, 2, 1}, {1001, 1500, 2}, {7, 3, 50_000}} {
		host := Block{Size: size, RowPitch: size[0] + 3, SlicePitch: (size[0] + 3) * (size[1] + 1)}
		original, back := make([]byte, host.SlicePitch*size[2]), make([]byte, host.SlicePitch*size[2])
		device, random := make([]byte, host.Bytes()), rand.NewChaCha8([32]byte{})
		var want []byte
		for row := range size[1] * size[2] {
			row := original[row/size[1]*host.SlicePitch+row%size[1]*host.RowPitch:][:size[0]]
			_, _ = random.Read(row) // it cannot fail
			want = append(want, row...)
		}
		onDevice := Packed(unsafe.Pointer(&device[0]), size)
		for _, toDevice := range []bool{true, false} {
			if host.Start = unsafe.Pointer(&back[0]); toDevice {
				host.Start = unsafe.Pointer(&original[0])
			}
			if s.Route(host.Bytes(), false) != Pieces {
				t.Fatal("a transfer is not staged")
			}
			err := s.Copy(host, toDevice, func(piece Block) error {
				onDevice.exchange(piece, !toDevice)
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(device, want) || !bytes.Equal(back, original) {
			t.Errorf("a block of %v has changed on its way", size)
		}
	}
	if s.Close(); pinned.Load() != 0 {
		t.Errorf("%d bytes stay pinned", pinned.Load())
	}
}

func TestFailedCopyReturnsItsSlots(t *testing.T) {
	s, _ := newStager(Always)
	data, broken := make([]byte, 8<<20), errors.New("broken")
	s.Route(len(data), false)
	var started atomic.Int32
	err := s.Copy(Packed(unsafe.Pointer(&data[0]), [3]int{len(data), 1, 1}), true, func(Block) error {
		if started.Add(1) == 2 {
			return broken
		}
		return nil
	})
	if !errors.Is(err, broken) || len(s.large.free) != int(s.large.units.Load()) {
		t.Errorf("got the error %v, with %d slots free", err, len(s.large.free))
	}
}

func TestPinningIsEarnedAndCapped(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(32))
	s, pinned := newStager(Auto)
	const size = 16 << 20
	for direct := 1; s.Route(size, false) == Direct; direct++ {
		if spent := pinned.Load() / unitSize * unitPrice; spent > int64(direct)*(size+callPrice)/12 || direct > 40 {
			t.Fatalf("after %d transfers by the driver, %d bytes are pinned", direct, pinned.Load())
		}
	}
	for range 1000 {
		s.Route(size, false)
	}
	if pinned.Load() != maxLarge*unitSize {
		t.Errorf("%d bytes are pinned in the end", pinned.Load())
	}
}
