package cl_test

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/opencl/opencl/cl"
)

// replace swaps a new object in, and releases the old one under those who use it.
func replace[T any, P interface {
	*T
	Release()
}](shared *atomic.Pointer[T]) func(P, error) error {
	return func(next P, err error) error {
		if err == nil {
			P(shared.Swap(next)).Release()
		}
		return err
	}
}

// Unlike the model's, these goroutines take no locks: objects are released, and
// at last the context closed, in the middle of other calls on them.
func TestChurn(t *testing.T) {
	const n = 256
	for round := range soakSize(2, 40) {
		eachDriver(t, func(t *testing.T, c *cl.Context) {
			var (
				queues  [2]atomic.Pointer[cl.Queue]
				buffers [2]atomic.Pointer[cl.Buffer[int32]]
				add     atomic.Pointer[cl.Kernel]
			)
			prog := must(c.Build(suiteSource))(t)
			add.Store(must(prog.Kernel("add"))(t))
			for i := range 2 {
				queues[i].Store(must(c.NewQueue())(t))
				buffers[i].Store(must(cl.NewBuffer[int32](c, n))(t))
			}
			step := func(random *rand.Rand) error {
				queue, buffer := &queues[random.IntN(2)], &buffers[random.IntN(2)]
				q, b := queue.Load(), buffer.Load()
				switch random.IntN(12) {
				case 0:
					return replace(queue)(c.NewQueue())
				case 1:
					return replace(queue)(c.NewQueue(cl.OutOfOrder()))
				case 2:
					return replace(buffer)(cl.NewBuffer[int32](c, n))
				case 3:
					return replace(buffer)(cl.WrapSlice(c, make([]int32, n)))
				case 4:
					return replace(buffer)(b.Sub(0, n))
				case 5:
					return replace(&add)(add.Load().Clone())
				case 6:
					return q.Launch(add.Load(), cl.Range(n).Local(1), b, int32(1))
				case 7:
					return q.Finish()
				case 8:
					e, err := b.ReadAsync(q, make([]int32, n))
					if err != nil {
						return err
					}
					<-e.Done()
					return e.Wait(context.Background())
				case 9, 10:
					gate, err := c.NewUserEvent()
					if err != nil {
						return err
					}
					if random.IntN(2) == 0 {
						_, err = q.Barrier(gate.Event())
					} else {
						_, err = b.FillAsync(q, 7, gate.Event())
					}
					if runtime.Gosched(); random.IntN(2) == 0 {
						return cmp.Or(gate.Fail(errModelGate), err)
					}
					return cmp.Or(gate.Complete(), err)
				}
				// Every command changes all elements alike.
				got := make([]int32, n)
				err := b.Read(q, got)
				if err == nil && got[0] != got[n-1] {
					t.Errorf("a torn read: %d and %d", got[0], got[n-1])
				}
				return err
			}
			check(t, promptly(t, func() error {
				var wg sync.WaitGroup
				steps := soakSize(100, 500)
				for user := range 6 {
					wg.Go(func() {
						random := rand.New(rand.NewPCG(uint64(round), uint64(user)))
						for i := range steps {
							err := step(random)
							if user == 0 && i == steps*3/4 {
								err = c.Close()
							}
							if err != nil && !errors.Is(err, cl.ErrReleased) && !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, errModelGate) {
								t.Errorf("round %d: %v", round, err)
							}
							runtime.Gosched()
						}
					})
				}
				wg.Wait()
				return nil
			}))
		})
	}
}
