package main

// #include "plain.h"
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/opencl/opencl/cl"
)

// A launchStyle says which of eight arguments change, and which a baseline sets.
type launchStyle int

const (
	setAll     launchStyle = iota // one changes and all are set, as by a helper that takes them all
	setChanged                    // one changes, and the user has moved the rest out of the loop
	changeAll
)

func (s launchStyle) suffix() string {
	if s == setChanged {
		return ", 1 set by hand"
	}
	return ""
}

func cBool(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

func (r *rig) launchInC(style launchStyle) *contender {
	return inC("C"+style.suffix(), func(n C.int) C.failure {
		return C.plain_launch(r.plain, cBool(style != setChanged), cBool(style == changeAll), n)
	}).then(r.finishPlain)
}

// launcher returns a loop of launches that has buffers of its own.
func (r *rig) launcher(q *cl.Queue, k *cl.Kernel, style launchStyle) func(n int) {
	var buffers [6]*cl.Buffer[float32]
	for i := range buffers {
		buffers[i] = must(cl.Upload(q, make([]float32, C.SMALL_BYTES/4)))
	}
	return func(n int) {
		j := 0
		for i := range n {
			if style == changeAll {
				j = i
			}
			b := buffers[3*(j&1):]
			check(q.Launch(k, cl.Range(1), b[0], b[1], b[2], float32(j), float32(j), int32(j), int32(j), int32(i)))
		}
	}
}

// A rival is a baseline and what cl must achieve against it.
type rival struct {
	*contender
	target target
}

func rivalsOf(contenders []*contender, t target) (rivals []rival) {
	for _, c := range contenders {
		rivals = append(rivals, rival{c, t})
	}
	return rivals
}

// contest races cl against its rivals, all with cl's batch if it has one, and
// reports a row for each.
func contest(work string, ours *contender, rivals ...rival) {
	all := []*contender{ours}
	for _, r := range rivals {
		r.batch = ours.batch
		all = append(all, r.contender)
	}
	race(all...)
	for _, r := range rivals {
		report(compare(work, ours, r.contender, r.target))
	}
}

func launchOnNull() {
	r := openNull()
	defer r.close()
	k := r.kernel("eight")
	cgo, registered := r.cgoBinding(), r.registerFuncBinding()
	work := "launch, 8 arguments, 1 changed, do-nothing driver"
	py := r.startPython(work)
	defer py.close()

	loop := r.launcher(r.q, k, setAll)
	contest(work, timed("cl", loop).then(r.finish), append([]rival{
		{r.launchThrough(cgo, setAll), timesAsFast(2.5)},
		{r.launchInBatch(setAll), noTarget},
		{r.launchThrough(registered, setAll), timesAsFast(10)},
		{r.launchThrough(cgo, setChanged), noTarget},
		{r.launchThrough(registered, setChanged), noTarget},
		{r.launchInC(setAll), noTarget},
	}, rivalsOf(py.contenders("launch"), noTarget)...)...)
	const launches = 1000
	allocations := testing.AllocsPerRun(5, func() { loop(launches) }) / launches
	report(alone(work, fmt.Sprintf("%g allocations", allocations), allocations, atMost(0, "no allocation")))

	contest("launch, all 8 changed, do-nothing driver", timed("cl", r.launcher(r.q, k, changeAll)).then(r.finish),
		rival{r.launchThrough(registered, changeAll), timesAsFast(4)},
		rival{r.launchThrough(cgo, changeAll), timesAsFast(1.5)},
		rival{r.launchInBatch(changeAll), noTarget})
}

func launchOnDevice() {
	r := openDevice()
	defer r.close()
	work := "launch, 8 arguments, 1 changed"
	py := r.startPython(work)
	defer py.close()

	ours := timed("cl", r.launcher(r.q, r.kernel("eight"), setAll)).then(r.finish)
	ours.charted("launch a kernel").batch = 256 // a driver's cost depends on how long its queue is
	contest(work, ours, append([]rival{
		{r.launchInC(setAll), within(1.1)},
		{r.launchThrough(r.registerFuncBinding(), setAll), timesAsFast(2)},
		{r.launchInC(setChanged), noTarget},
		{r.launchThrough(r.cgoBinding(), setAll), noTarget},
	}, rivalsOf(py.contenders("launch"), noTarget)...)...)

	advance, x := r.kernel("advance"), must(cl.NewBuffer[uint32](r.Context, 1))
	contest("launch and finish a tiny kernel", repeated("cl", func() {
		check(r.q.Launch(advance, cl.Range(1), x))
		r.finish()
	}), append([]rival{
		{inC("C", func(n C.int) C.failure { return C.plain_round_trip(r.plain, n) }), within(1.15)},
	}, rivalsOf(py.contenders("round_trip"), noTarget)...)...)
}

// launchAgainstOwnContext gives C a context to itself, as a C program has. Two contexts
// share none of the driver's locks, but a GPU has to switch between them.
func launchAgainstOwnContext() {
	r := openDevice()
	defer r.close()
	ours := timed("cl", r.launcher(r.q, r.kernel("eight"), setAll)).then(r.finish)
	ours.batch = 256
	own := &rig{plain: new(C.plain)}
	checkC(C.plain_open(own.plain, 0, C.uintptr_t(r.Device().Handle())))
	defer C.plain_close(own.plain)
	withCString(embeddedText("kernels.cl"), func(s *C.char) { checkC(C.plain_kernels(own.plain, s)) })
	contest("launch, 8 arguments, 1 changed, against C in a context of its own", ours, rival{own.launchInC(setAll), within(1.1)})
}

func launchInParallel() {
	const goroutines = 16
	r := openNull()
	defer r.close()
	k := r.kernel("eight")
	var loops [goroutines]func(int)
	for i := range loops {
		loops[i] = r.launcher(must(r.NewQueue()), must(k.Clone()), setAll)
	}
	many := timed("cl", func(n int) {
		var all sync.WaitGroup
		for _, loop := range loops {
			all.Go(func() { loop(n / goroutines) })
		}
		all.Wait()
	})
	one := timed("1 goroutine", loops[0])
	// Long enough that waking the threads does not show.
	one.batch, many.batch = 50_000, 50_000*min(goroutines, runtime.NumCPU())
	race(many, one)
	report(compare("launch from 16 goroutines, each with a queue and a kernel clone, do-nothing driver", many, one,
		timesAsFast(10).only("on 16 cores", runtime.NumCPU() >= goroutines)))
}
