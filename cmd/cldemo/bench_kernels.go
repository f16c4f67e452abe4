package main

import (
	_ "embed"
	"fmt"
	"math/bits"
	"strconv"
	"time"
	"unsafe"

	"github.com/opencl/opencl/cl"
)

//go:embed kernels/bench.cl
var benchSource string

// A GPU is at its best with narrow vectors, and a CPU with wide ones.
var vectorWidths = []int{1, 4, 16}

type vectorType struct {
	scalar string
	width  int
}

func (v vectorType) String() string {
	if v.width == 1 {
		return v.scalar
	}
	return v.scalar + strconv.Itoa(v.width)
}

func (m *meter) kernel(v vectorType, name string) (*cl.Kernel, error) {
	if m.programs[v] == nil {
		p, err := m.plain.Build(benchSource,
			cl.Define("SCALAR", v.scalar), cl.Define("WIDTH", strconv.Itoa(v.width)), cl.Define("VECTOR", v.String()))
		if err != nil {
			return nil, err
		}
		m.programs[v] = p
	}
	return m.programs[v].Kernel(name)
}

// A workload is a kernel of bench.cl at one width. Its input is all ones.
type workload struct {
	kernel string
	vectorType
	reads  int // scalars that each item reads for itself
	result int // what each item writes
	amount int // the bytes or operations of each item
}

func (m *meter) memoryRate() (float64, error) {
	return bestRate[float32](m, func(width int) workload {
		return workload{"gather", vectorType{"float", width}, 16 * width, 16 * width, 16 * width * 4}
	})
}

func multiplyAdds(scalar string) func(int) workload {
	return func(width int) workload {
		return workload{"multiply_add", vectorType{scalar, width}, 0, 2048, 2 * 2048}
	}
}

func (m *meter) singleRate() (float64, error) { return bestRate[float32](m, multiplyAdds("float")) }

func (m *meter) doubleRate() (float64, error) {
	if m.plain.Device().Info().DoubleFP == 0 {
		return 0, skipped("the device has no double precision")
	}
	return bestRate[float64](m, multiplyAdds("double"))
}

// bestRate returns the amount of work in a nanosecond, at the best vector width.
func bestRate[T float32 | float64](m *meter, at func(width int) workload) (best float64, err error) {
	for _, width := range vectorWidths {
		rate, err := workRate[T](m, at(width))
		if err != nil {
			return 0, err
		}
		best = max(best, rate)
	}
	return best, nil
}

// workRate takes more items until a launch is long or fills the memory, so that
// the same code suits a simulator and the largest GPU.
func workRate[T float32 | float64](m *meter, w workload) (float64, error) {
	k, err := m.kernel(w.vectorType, w.kernel)
	if err != nil {
		return 0, err
	}
	limits, err := k.WorkGroup(m.plain.Device())
	if err != nil {
		return 0, err
	}
	group := 1 << (bits.Len(uint(min(limits.MaxSize, 256))) - 1)
	mostItems := max(m.memory/int(unsafe.Sizeof(T(0)))/max(w.reads, 1)/group, 1) * group
	share := m.each / time.Duration(len(vectorWidths))
	for items := group; ; items = min(4*items, mostItems) {
		took, err := timeWorkload[T](m.plain, k, w, items, group, 0)
		if err != nil {
			return 0, err
		}
		if items == mostItems || took > float64(share/8) {
			took, err = timeWorkload[T](m.plain, k, w, items, group, share)
			return float64(items) * float64(w.amount) / took, err
		}
	}
}

// timeWorkload returns the nanoseconds of a launch, having checked its result.
func timeWorkload[T float32 | float64](c *cl.Context, k *cl.Kernel, w workload, items, group int, limit time.Duration) (float64, error) {
	in, err := cl.NewBuffer[T](c, max(items*w.reads, group*w.width), cl.NoZero())
	if err != nil {
		return 0, err
	}
	defer in.Release()
	out, err := cl.NewBuffer[T](c, items)
	if err != nil {
		return 0, err
	}
	defer out.Release()
	q := c.Queue()
	if err := in.Fill(q, 1); err != nil {
		return 0, err
	}

	// Launches follow each other with no wait between, as they do in real work.
	launches := 1
	run := func() error {
		for range launches {
			if err := q.Launch(k, cl.Range(items).Local(group), out, in); err != nil {
				return err
			}
		}
		return q.Finish()
	}
	took, err := medianTime(0, run)
	if err == nil && limit > 0 {
		launches = max(int(float64(limit)/3/took), 1)
		took, err = medianTime(limit, run)
	}
	if err != nil {
		return 0, err
	}

	last := make([]T, 1)
	if err := out.ReadAt(q, last, items-1); err != nil {
		return 0, err
	}
	if last[0] != T(w.result) {
		return 0, fmt.Errorf("kernel %s on %v gave %v, not %d", w.kernel, w.vectorType, last[0], w.result)
	}
	return took / float64(launches), nil
}
