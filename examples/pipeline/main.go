// Pipeline streams the numbers 1, 2, 3... through a kernel in search of long
// Collatz sequences, until its time is up or it is interrupted. Two queues take
// turns, so the device works on one chunk while the host handles the other.
//
//	go run ./examples/pipeline -timeout 10s
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/opencl/opencl/cl"
)

//go:embed collatz.cl
var source string

func main() {
	timeout := flag.Duration("timeout", 3*time.Second, "how long to search")
	flag.Parse()
	if err := run(*timeout); err != nil {
		log.Fatal(err)
	}
}

func run(timeout time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	c, err := cl.Open()
	if err != nil {
		return err
	}
	defer c.Close() // cancelling stops a wait, not the device: this waits for the chunks in flight

	var searched, record uint64
	err = stream(ctx, c, 1<<18, func(n, steps uint64) {
		if searched = n; steps > record {
			record = steps
			fmt.Printf("%d takes %d steps\n", n, steps)
		}
	})
	if ctx.Err() == nil {
		return err
	}
	fmt.Printf("stopped after %d numbers on %v\n", searched, c.Device())
	return nil
}

// stream reports the steps of each number in order, until ctx ends or a command fails.
func stream(ctx context.Context, c *cl.Context, chunk int, report func(n, steps uint64)) error {
	kernel, err := c.BuildKernel(source, "collatz")
	if err != nil {
		return err
	}
	var lanes [2]*lane
	for i := range lanes {
		if lanes[i], err = newLane(c, chunk); err != nil {
			return err
		}
	}
	for turn, next := 0, uint64(1); ctx.Err() == nil; turn, next = 1-turn, next+uint64(chunk) {
		if err := lanes[turn].collect(ctx, report); err != nil {
			return err
		}
		if err := lanes[turn].start(kernel, next); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// A lane carries one chunk at a time to the device and back.
type lane struct {
	q      *cl.Queue
	device *cl.Buffer[uint64]
	host   []uint64 // lent to the queue until done
	first  uint64
	done   *cl.Event
}

func newLane(c *cl.Context, chunk int) (*lane, error) {
	q, err := c.NewQueue()
	if err != nil {
		return nil, err
	}
	device, err := cl.NewBuffer[uint64](c, chunk)
	return &lane{q: q, device: device, host: make([]uint64, chunk)}, err
}

// start queues the chunk that begins at first, and waits for nothing.
func (l *lane) start(kernel *cl.Kernel, first uint64) (err error) {
	l.first = first
	for i := range l.host {
		l.host[i] = first + uint64(i)
	}
	if _, err := l.device.WriteAsync(l.q, l.host); err != nil {
		return err
	}
	if err := l.q.Launch(kernel, cl.Range(len(l.host)), l.device); err != nil {
		return err
	}
	l.done, err = l.device.ReadAsync(l.q, l.host)
	return err
}

// collect waits for the chunk in flight, if there is one, and reports it.
func (l *lane) collect(ctx context.Context, report func(n, steps uint64)) error {
	if l.done == nil {
		return nil
	}
	if err := l.done.Wait(ctx); err != nil {
		return err
	}
	for i, steps := range l.host {
		report(l.first+uint64(i), steps)
	}
	return nil
}
