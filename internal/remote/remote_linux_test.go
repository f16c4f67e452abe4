package remote_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/testcl"
	"github.com/opencl/opencl/testdata"
)

// These tests need real servers: scripts/with-driver remote go test ./internal/remote

var source = testdata.Suite + `
	kernel void spin(global volatile int *v) { while (v[0] == 0) {} }
	kernel void sample(global uint *out, read_only image2d_t img, sampler_t s) {
		out[0] = 255 * read_imagef(img, s, (int2)(1, 1)).x + 0.5f;
	}`

func needServers(t *testing.T) []*cl.Device {
	if os.Getenv("OPENCL_TEST_POCLD") == "" {
		t.Skip("there are no PoCL-Remote servers")
	}
	return must(cl.Devices())
}

// onEachServer runs a test in a context of its own on each server.
func onEachServer(t *testing.T, test func(t *testing.T, c *cl.Context, q *cl.Queue)) {
	for i, d := range needServers(t) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			c := testcl.Open(t, cl.WithDevices(d))
			test(t, c, c.Queue())
		})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want one that matches %v", err, target)
	}
}

func wantContents(t *testing.T, q *cl.Queue, b *cl.Buffer[int32], want ...int32) {
	t.Helper()
	got := make([]int32, b.Len())
	if err := b.Read(q, got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestRectanglesWithGaps(t *testing.T) {
	onEachServer(t, func(t *testing.T, c *cl.Context, q *cl.Queue) {
		host := cl.Corner{X: 1, RowPitch: 3, SlicePitch: 9}
		cube := must(cl.NewBuffer[int32](c, 8))
		from := []int32{0, 1, 2, 0, 3, 4, 0, 0, 0, 0, 5, 6, 0, 7, 8}
		check(cube.WriteRect(q, from, cl.Rect{Width: 2, Height: 2, Depth: 2, From: host}))
		wantContents(t, q, cube, 1, 2, 3, 4, 5, 6, 7, 8)
		got := make([]int32, len(from))
		check(cube.ReadRect(q, got, cl.Rect{Width: 2, Height: 2, Depth: 2, To: host}))
		if !slices.Equal(got, from) {
			t.Errorf("got %v, want %v", got, from)
		}
	})
}

func TestImagesWithGaps(t *testing.T) {
	onEachServer(t, func(t *testing.T, c *cl.Context, q *cl.Queue) {
		whole, back := image.NewRGBA(image.Rect(0, 0, 5, 4)), image.NewRGBA(image.Rect(0, 0, 5, 4))
		window := image.Rect(1, 1, 3, 4)
		whole.SetRGBA(2, 2, color.RGBA{R: 77, A: 255})
		img := must(cl.UploadImage(q, whole.SubImage(window)))
		check(img.Download(q, back.SubImage(window)))
		if !slices.Equal(back.Pix, whole.Pix) {
			t.Errorf("got %v, want %v", back.Pix, whole.Pix)
		}
		out := must(cl.NewBuffer[int32](c, 1))
		check(q.Launch(must(c.BuildKernel(source, "sample")), cl.Range(1), out, img, must(c.NewSampler(cl.SamplerSpec{}))))
		wantContents(t, q, out, 77)

		_, err := cl.MapImage[byte](q, img, cl.Box{Width: 1, Height: 2}, cl.MapRead)
		wantError(t, err, errors.ErrUnsupported)
		m := must(cl.MapImage[byte](q, img, cl.Box{Y: 1, Width: 2, Height: 2}, cl.MapRead))
		if got := m.Data()[4]; got != 77 {
			t.Errorf("the mapping has %d, want 77", got)
		}
		check(m.Unmap())
	})
}

func TestSubBuffers(t *testing.T) {
	onEachServer(t, func(t *testing.T, c *cl.Context, q *cl.Queue) {
		add, b := must(c.BuildKernel(source, "add")), must(cl.NewBuffer[int32](c, 2048))
		head, tail := must(b.Sub(0, 2)), must(b.Sub(1024, 2))
		check(tail.Fill(q, 5))
		check(q.Launch(add, cl.Range(2), head, 1))
		wantError(t, q.Launch(add, cl.Range(2), tail, 1), errors.ErrUnsupported)
		wantContents(t, q, head, 1, 1)
		wantContents(t, q, tail, 5, 5)
	})
}

func TestRequiredGroupSize(t *testing.T) {
	onEachServer(t, func(t *testing.T, c *cl.Context, q *cl.Queue) {
		k, b := must(c.BuildKernel(source, "in_fours")), must(cl.NewBuffer[int32](c, 8))
		wantError(t, q.Launch(k, cl.Range(8).Local(2), b), cl.ErrInvalid)
		check(q.Launch(k, cl.Range(8), b))
		wantContents(t, q, b, 4, 4, 4, 4, 4, 4, 4, 4)
	})
}

func TestLinkedProgram(t *testing.T) {
	onEachServer(t, func(t *testing.T, c *cl.Context, q *cl.Queue) {
		p, b := must(c.Link([]*cl.Program{must(c.Compile(source))})), must(cl.NewBuffer[int32](c, 1))
		check(q.Launch(must(p.Kernel("add")), cl.Range(1), b, int32(3)))
		wantContents(t, q, b, 3)
	})
}

func TestNoBinaries(t *testing.T) {
	needServers(t)
	cache := cl.Cache{Dir: t.TempDir()}
	for range 5 {
		c := testcl.Open(t, cl.WithCache(cache))
		p := must(c.Build(source))
		_, err := p.Binary()
		wantError(t, err, errors.ErrUnsupported)
		if check(c.Close()); p.Cached() {
			t.Error("the program came from the cache")
		}
	}
}

func TestBufferMovesBetweenServers(t *testing.T) {
	c := testcl.Open(t, cl.WithDevices(needServers(t)...))
	add, b := must(c.BuildKernel(source, "add")), must(cl.NewBuffer[int32](c, 2))
	for i := range 6 {
		check(c.Queues()[i%2].Launch(add, cl.Range(2), b, 1<<i))
	}
	wantContents(t, c.Queue(), b, 63, 63)
	_, err := c.NewImage(cl.ImageSpec{Format: cl.FormatRGBA8, Width: 2, Height: 2})
	wantError(t, err, errors.ErrUnsupported)
}

func TestTooManyBuffers(t *testing.T) {
	needServers(t)
	c := testcl.Open(t)
	var kept []*cl.Buffer[int32]
	for len(kept) < 5000 {
		b, err := cl.Upload(c.Queue(), []int32{1})
		if cl.IsOutOfMemory(err) {
			break
		}
		kept = append(kept, must(b, err))
	}
	if len(kept) < 1900 || len(kept) == 5000 {
		t.Errorf("there was room for %d", len(kept))
	}
	for _, b := range kept {
		b.Release()
	}
	wantContents(t, c.Queue(), must(cl.WrapSlice(c, []int32{2})), 2) // needs room that the pool has
}

// Each round makes several requests that live on the caller's stack.
func TestBusyGoroutines(t *testing.T) {
	needServers(t)
	c := testcl.Open(t)
	p, q := must(c.Build(source)), c.Queue()
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			for range 100 {
				add, b := must(p.Kernel("add")), must(cl.WrapSlice(c, []int32{1, 2}))
				check(q.Launch(add, cl.Range(2), b, 3))
				wantContents(t, q, b, 4, 5)
				b.Release()
				add.Release()
			}
		})
	}
	users.Wait()
}

// A process chooses its servers once, so the test runs again in a child, with two
// servers of its own.
func TestServerDies(t *testing.T) {
	const doomed, second = "127.0.0.1:11010", "127.0.0.1:11020"
	if os.Getenv("POCL_REMOTE0_PARAMETERS") != doomed+"/0" {
		needServers(t)
		child := exec.Command(os.Args[0], "-test.run=^TestServerDies$", "-test.timeout=1m")
		child.Env = append(os.Environ(), "POCL_REMOTE0_PARAMETERS="+doomed+"/0", "POCL_REMOTE1_PARAMETERS="+second+"/0")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	kill := startServer(t, doomed)
	startServer(t, second)
	devices := needServers(t)
	c, other := must(cl.Open(cl.WithDevices(devices[0]))), must(cl.Open(cl.WithDevices(devices[1])))
	q, b := c.Queue(), must(cl.NewBuffer[int32](c, 1))
	spin, side := must(c.BuildKernel(source, "spin")), must(c.NewQueue())
	running := must(q.LaunchAsync(spin, cl.Range(1), b))

	large := must(cl.NewBuffer[byte](c, 16<<20, cl.NoZero()))
	calls := []func() error{
		func() error { return running.Wait(t.Context()) },
		func() error { return b.Read(q, make([]int32, 1)) },
		func() error { // the server dies while the driver is writing to it
			for data := make([]byte, large.Len()); ; {
				if err := large.Write(side, data); err != nil {
					return err
				}
			}
		},
	}
	var callers sync.WaitGroup
	for i, call := range calls {
		callers.Go(func() {
			if err := call(); !errors.Is(err, clerrors.DeviceNotAvailable) {
				t.Errorf("call %d gave %v", i, err)
			}
		})
	}
	callers.Go(func() { _ = q.Finish() }) // it must return, but the failure may have gone to the first call
	time.Sleep(200 * time.Millisecond)    // either order must work; this makes the harder one likely
	kill()
	callers.Wait()
	_, err := c.Build(source + "\n")
	wantError(t, err, clerrors.DeviceNotAvailable)
	_ = c.Close() // it must return, and may report the loss again

	_, err = other.Build(source)
	wantError(t, err, clerrors.DeviceNotAvailable)
	_ = other.Close()
}

// startServer starts pocld in the network namespace that scripts/with-servers made.
func startServer(t *testing.T, address string) (kill func()) {
	host, port, _ := net.SplitHostPort(address)
	server := exec.Command(os.Getenv("OPENCL_TEST_POCLD"), "-a", host, "-p", port)
	server.Env = append(os.Environ(), "POCL_DEVICES=cpu")
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(server.Start())
	kill = sync.OnceFunc(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	t.Cleanup(kill)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		// The port that the server opens for its peers comes last.
		if len(must(exec.Command("ss", "-Hltn", fmt.Sprint("sport = ", must(strconv.Atoi(port))+2)).Output())) > 0 {
			return kill
		}
		if time.Now().After(deadline) {
			t.Fatal("the server did not start")
		}
	}
}

// The driver sends a wrapped slice at its first use, behind those before it.
func TestSecondReaderWaitsForTheData(t *testing.T) {
	needServers(t)
	c := testcl.Open(t)
	first, second := must(c.NewQueue()), must(c.NewQueue())
	large, small := must(cl.WrapSlice(c, make([]int32, 8<<20))), must(cl.WrapSlice(c, []int32{1, 2, 3}))
	must(large.ReadAtAsync(first, make([]int32, 1), 0))
	must(small.ReadAsync(first, make([]int32, 3)))
	wantContents(t, second, small, 1, 2, 3)
}

// It also moves a buffer from one server to another at its first use there.
func TestSecondReaderWaitsForTheMove(t *testing.T) {
	devices := needServers(t)
	c := testcl.Open(t, cl.WithDevices(devices...))
	first, second := c.Queues()[1], must(c.NewQueue(cl.OnDevice(devices[1])))
	large, small := must(cl.NewBuffer[int32](c, 8<<20)), must(cl.NewBuffer[int32](c, 3))
	check(errors.Join(large.Fill(c.Queue(), 1), small.Fill(c.Queue(), 7), c.Queue().Finish()))
	must(large.ReadAtAsync(first, make([]int32, 1), 0))
	must(small.ReadAsync(first, make([]int32, 3)))
	wantContents(t, second, small, 7, 7, 7)
}
