package memory_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/memory"
)

// device is a back end with a capacity. Its handles are never reused.
type device struct {
	t        testing.TB
	capacity int   // 0 is unlimited
	lazy     bool  // run out in Touch, not in Alloc
	fail     error // what running out gives; out of memory by default
	onCall   func()

	mu    sync.Mutex
	last  int
	used  int
	sizes map[int]int
}

func (d *device) full() error {
	if d.fail != nil {
		return d.fail
	}
	return &clerrors.CallError{Call: "clCreateBuffer", Code: clerrors.OutOfResources}
}

func (d *device) enter() func() {
	if d.onCall != nil {
		d.onCall()
	}
	d.mu.Lock()
	return d.mu.Unlock
}

func (d *device) Alloc(size int) (int, error) {
	defer d.enter()()
	if !d.lazy && d.capacity > 0 && d.used+size > d.capacity {
		return 0, d.full()
	}
	d.last++
	d.sizes[d.last] = size
	d.used += size
	return d.last, nil
}

func (d *device) Touch(int) error {
	defer d.enter()()
	if d.capacity > 0 && d.used > d.capacity {
		return d.full()
	}
	return nil
}

func (d *device) Free(h int) {
	defer d.enter()()
	size, ok := d.sizes[h]
	if !ok {
		d.t.Errorf("handle %d was freed twice", h)
	}
	delete(d.sizes, h)
	d.used -= size
}

type pool struct {
	*memory.Allocator[int]
	*testing.T
}

func newPool(t *testing.T, d *device, cfg memory.Config) pool {
	d.t, d.sizes = t, map[int]int{}
	return pool{memory.New(d, cfg), t}
}

func (p pool) alloc(size int, tag string) *memory.Block[int] {
	p.Helper()
	b, err := p.Alloc(size, tag)
	if err != nil {
		p.Fatal(err)
	}
	return b
}

// fill caches one fresh block of each size, the first being the oldest.
func (p pool) fill(sizes ...int) {
	var blocks []*memory.Block[int]
	for _, size := range sizes {
		blocks = append(blocks, p.alloc(size, ""))
	}
	for _, b := range blocks {
		b.Unref()
	}
}

func TestFit(t *testing.T) {
	for _, tc := range []struct{ cached, ask, want int }{
		{1000, 1000, 1000}, {1000, 500, 1000}, {1000, 499, 499}, {1000, 1001, 1001},
		{1001, 500, 500}, {8, 0, 8}, {9, 1, 4}, {math.MaxInt / 8, math.MaxInt/8 - 1, math.MaxInt / 8},
	} {
		p := newPool(t, &device{}, memory.Config{MaxCached: math.MaxInt64})
		p.fill(tc.cached)
		if got := p.alloc(tc.ask, "").Size(); got != tc.want {
			t.Errorf("with %d cached, a request for %d got %d, want %d", tc.cached, tc.ask, got, tc.want)
		}
	}
}

func TestBadSizes(t *testing.T) {
	p := newPool(t, &device{}, memory.Config{MaxBlock: 100})
	_, negative := p.Alloc(-1, "")
	_, large := p.Alloc(101, "")
	_, count := memory.Bytes(-1, 4)
	_, overflow := memory.Bytes(math.MaxInt/4+1, 4)
	for err, want := range map[error]string{negative: "negative", large: "is 100", count: "negative", overflow: "overflows"} {
		if !errors.Is(err, clerrors.InvalidBufferSize) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an invalid size with %q", err, want)
		}
	}
	if n, err := memory.Bytes(math.MaxInt/4, 4); n != math.MaxInt-3 || err != nil {
		t.Errorf("the largest size gave %d, %v", n, err)
	}
}

func TestOutOfMemory(t *testing.T) {
	for _, lazy := range []bool{false, true} {
		d := &device{capacity: 1000, lazy: lazy}
		p := newPool(t, d, memory.Config{})
		d.onCall = func() { p.Stats() } // deadlocks if the lock is held
		p.fill(100, 100, 100, 100, 100, 100, 100, 100, 100)
		p.alloc(300, "")
		if s := p.Stats(); s.Cached != 600 {
			t.Errorf("lazy %v: %d bytes stay cached, want 600", lazy, s.Cached)
		}
		if _, err := p.Alloc(701, ""); !clerrors.IsOutOfMemory(err) {
			t.Errorf("lazy %v: got %v, want out of memory", lazy, err)
		}
		if s := p.Stats(); s.Cached != 0 || d.used != 300 {
			t.Errorf("lazy %v: after the failure %d bytes are cached and %d exist", lazy, s.Cached, d.used)
		}
	}
}

func TestOtherErrorsKeepTheCache(t *testing.T) {
	p := newPool(t, &device{capacity: 100, fail: clerrors.InvalidContext}, memory.Config{})
	p.fill(10)
	if _, err := p.Alloc(100, ""); !errors.Is(err, clerrors.InvalidContext) || p.Stats().Cached != 10 {
		t.Errorf("got %v with %+v", err, p.Stats())
	}
}

func TestLimits(t *testing.T) {
	for _, tc := range []struct {
		cfg  memory.Config
		want int
	}{
		{memory.Config{MaxCached: -1}, 0},
		{memory.Config{MaxCachedBlocks: -1}, 0},
		{memory.Config{MaxCached: 50}, 20 + 30}, // a block over the cap pushes nothing out
		{memory.Config{MaxCached: math.MaxInt64, MaxCachedBlocks: 2}, 30 + 1<<30},
		{memory.Config{}, 10 + 20 + 30},
	} {
		d := &device{}
		p := newPool(t, d, tc.cfg)
		p.fill(10, 20, 30, 1<<30)
		if s := p.Stats(); s.Cached != int64(tc.want) || d.used != tc.want {
			t.Errorf("%+v: %d bytes cached and %d exist, want %d", tc.cfg, s.Cached, d.used, tc.want)
		}
	}
}

func TestClose(t *testing.T) {
	d := &device{}
	p := newPool(t, d, memory.Config{})
	b := p.alloc(100, "")
	p.fill(10)
	p.Close()
	p.Close()
	if _, err := p.Alloc(10, ""); !errors.Is(err, clerrors.ErrReleased) || d.used != 100 {
		t.Errorf("after Close: %v, and %d bytes exist", err, d.used)
	}
	b.Unref()
	b.Unref()
	if d.used != 0 {
		t.Errorf("%d bytes are left", d.used)
	}
}

func TestLog(t *testing.T) {
	var out bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug}))
	p := newPool(t, &device{}, memory.Config{Logger: logger})
	p.alloc(10, "a").Unref()
	p.alloc(8, "b").Unref()
	p.Trim(0)
	lines := strings.Split(out.String(), "\n")
	for i, want := range []string{
		`allocate" bytes=10 tag=a`, `unreference" bytes=10 tag=a`,
		`reuse" bytes=10 tag=b`, `unreference" bytes=10 tag=b`, `free" bytes=10 tag=b`,
	} {
		if i >= len(lines) || !strings.HasSuffix(lines[i], want) {
			t.Fatalf("line %d lacks %q:\n%s", i, want, &out)
		}
	}
}

// TestModel compares the allocator with one that scans a list.
func TestModel(t *testing.T) {
	const maxCached, maxBlocks = 20000, 150
	type entry struct {
		handle, size, refs int
		tag                string
		block              *memory.Block[int]
	}
	var live, cached []*entry
	var want memory.Stats
	trim := func(keep int64) {
		for want.Cached > keep || len(cached) > maxBlocks {
			want.Cached -= int64(cached[0].size)
			cached = cached[1:]
		}
	}
	d := &device{}
	p := newPool(t, d, memory.Config{MaxCached: maxCached, MaxCachedBlocks: maxBlocks})
	r := rand.New(rand.NewPCG(1, 2))
	for step := range 50000 {
		switch growing := step/500%2 == 0; {
		case r.IntN(2000) == 0:
			keep := r.Int64N(maxCached)
			p.Trim(keep)
			trim(keep)
		case len(live) == 0 || growing == (r.IntN(4) > 0):
			size, tag := 4+r.IntN(2<<r.IntN(10)), fmt.Sprint(r.IntN(4))
			var best *entry
			for _, e := range cached {
				if e.size < size || e.size > 2*size {
					continue
				}
				if best == nil || e.tag == tag && best.tag != tag || (e.tag == tag) == (best.tag == tag) && e.size <= best.size {
					best = e
				}
			}
			if best != nil {
				cached = slices.DeleteFunc(cached, func(e *entry) bool { return e == best })
				want.Hits++
				want.Cached -= int64(best.size)
			} else {
				best = &entry{handle: d.last + 1, size: size}
				want.Misses++
			}
			b := p.alloc(size, tag)
			if b.Handle() != best.handle || b.Size() != best.size || b.Tag() != tag {
				t.Fatalf("step %d: %d bytes for %q got handle %d of %d, want %+v", step, size, tag, b.Handle(), b.Size(), best)
			}
			best.block, best.tag, best.refs = b, tag, 1
			if r.IntN(8) == 0 {
				b.Ref()
				best.refs++
			}
			live = append(live, best)
			want.Current += int64(best.size)
		default:
			i := r.IntN(len(live))
			e := live[i]
			e.block.Unref()
			if e.refs--; e.refs == 0 {
				live, cached = slices.Delete(live, i, i+1), append(cached, e)
				want.Current -= int64(e.size)
				want.Cached += int64(e.size)
				trim(maxCached)
			}
		}
		want.Peak, want.Blocks, want.CachedBlocks = max(want.Peak, want.Current), len(live), len(cached)
		if got := p.Stats(); got != want || int64(d.used) != want.Current+want.Cached {
			t.Fatalf("step %d: got %+v with %d bytes on the device, want %+v", step, got, d.used, want)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	const workers, largest = 8, 1000
	d := &device{capacity: 3 * workers * largest}
	p := newPool(t, d, memory.Config{MaxCached: 10 * largest})
	var owners sync.Map
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			r := rand.New(rand.NewPCG(uint64(w), 0))
			for range 2000 {
				b, err := p.Alloc(r.IntN(largest), fmt.Sprint(w%3))
				if err != nil {
					t.Error(err)
					return
				}
				if _, taken := owners.LoadOrStore(b.Handle(), w); taken {
					t.Errorf("handle %d has two owners", b.Handle())
				}
				owners.Delete(b.Handle())
				b.Ref()
				var other sync.WaitGroup
				other.Go(b.Unref)
				b.Unref()
				other.Wait()
			}
		})
	}
	wg.Wait()
	p.Close()
	if s := p.Stats(); s.Current != 0 || d.used != 0 {
		t.Errorf("%+v, and %d bytes exist", s, d.used)
	}
}

func TestHitAllocatesNothing(t *testing.T) {
	p := newPool(t, &device{}, memory.Config{})
	p.fill(100, 100, 1000)
	if n := testing.AllocsPerRun(100, func() {
		for _, tag := range []string{"a", "b"} {
			for _, size := range []int{100, 70, 1000} {
				p.alloc(size, tag).Unref()
			}
		}
	}); n != 0 {
		t.Errorf("%v allocations a round", n)
	}
}
