package main

// #include "plain.h"
import "C"

import (
	"fmt"
	"math"
	"runtime"
	"time"
	"unsafe"

	"github.com/opencl/opencl/cl"
)

type direction bool

const (
	write direction = true
	read  direction = false
)

func (d direction) String() string { return d.call("") }

// call names the method of a Buffer that has the given ending, in Markdown.
func (d direction) call(ending string) string {
	if d == write {
		return "`Write" + ending + "`"
	}
	return "`Read" + ending + "`"
}

func (r *rig) move(d direction, b *cl.Buffer[byte], host []byte) *contender {
	if d == write {
		return repeated("cl", func() { check(b.Write(r.q, host)) })
	}
	return repeated("cl", func() { check(b.Read(r.q, host)) })
}

// moveInC works on cl's buffer, since where memory lies can matter more than who moves it.
func (r *rig) moveInC(name string, d direction, b *cl.Buffer[byte], host []byte) *contender {
	handle := C.uintptr_t(b.Handle())
	return inC(name, func(n C.int) C.failure {
		return C.plain_move(r.plain, handle, cBool(d == write), unsafe.Pointer(&host[0]), C.size_t(len(host)), n)
	})
}

// warmStaging brings cl to its steady state: it pins memory for staging bit by bit,
// as transfers pay for it.
func (r *rig) warmStaging() {
	data := ordinary(64 * mib)
	for range 8 {
		must(cl.Upload(r.q, data)).Release()
	}
}

// withBuffer runs a measurement on a new buffer that holds host.
func (r *rig) withBuffer(host []byte, measure func(*cl.Buffer[byte])) {
	attempt("transfers of "+sizeName(len(host)), func() {
		b := must(cl.Upload(r.q, host))
		defer r.TrimPool(0)
		defer b.Release()
		r.finish()
		measure(b)
	})
}

func largeTransfers() {
	r := openDevice()
	defer r.close()
	r.warmStaging()
	largest := min(256, *largestFlag) * mib
	data := ordinary(largest)
	for _, c := range []struct {
		size        int
		write, read float64
	}{{256 * mib, 4, 2.5}, {16 * mib, 2, 2}} {
		if c.size > largest {
			continue
		}
		host, size := data[:c.size], int64(c.size)
		what := fmt.Sprintf(" of an ordinary %s slice", sizeName(c.size))
		r.withBuffer(host, func(b *cl.Buffer[byte]) {
			ours, plain := r.move(write, b, host), r.moveInC("C", write, b, host)
			upload := repeated("cl", func() { must(cl.Upload(r.q, host)).Release() })
			if c.size == largest {
				ours.charted("write a slice of " + sizeName(c.size))
			}
			race(ours, upload, plain)
			report(compareMoving(size, "`Write`"+what, ours, plain, r.onGPU(timesAsFast(c.write))),
				compareMoving(size, "`Upload`"+what, upload, plain, r.onGPU(timesAsFast(c.write))))

			ours, plain = r.move(read, b, host), r.moveInC("C", read, b, host)
			if c.size == largest {
				ours.charted("read a slice of " + sizeName(c.size))
			}
			race(ours, plain)
			report(compareMoving(size, "`Read`"+what, ours, plain, r.onGPU(timesAsFast(c.read))))
		})
	}

	r.withBuffer(data, func(b *cl.Buffer[byte]) {
		pinned := must(cl.NewPinned[byte](r.Context, largest))
		copy(pinned.Data(), data)
		checkC(C.plain_pin(r.plain, C.size_t(largest)))
		for _, d := range []direction{write, read} {
			ours := r.move(d, b, pinned.Data())
			plain := r.moveInC("C, pinned", d, b, unsafe.Slice((*byte)(r.plain.pinned_host), largest))
			race(ours, plain)
			work := fmt.Sprintf("%v of a pinned %s slice", d, sizeName(largest))
			report(compareMoving(int64(largest), work, ours, plain, r.onGPU(timesAsFast(0.95))))
		}
	})
}

// firstTransfer shows whether a program that makes one transfer pays for staging.
func firstTransfer() {
	host := ordinary(16 * mib)
	inNewContext := func(name string, upload func(*rig)) *contender {
		return &contender{name: name, run: func(int) time.Duration {
			r := openDevice()
			defer r.close()
			start := time.Now()
			upload(r)
			return time.Since(start)
		}}
	}
	ours := inNewContext("cl", func(r *rig) {
		b := must(cl.Upload(r.q, host))
		r.finish()
		b.Release()
		r.TrimPool(0) // C's time includes freeing the memory
	})
	plain := inNewContext("C", func(r *rig) {
		checkC(C.plain_upload(r.plain, unsafe.Pointer(&host[0]), C.size_t(len(host)), 1))
	})
	raceRounds(7, ours, plain)
	report(compare("a context's only transfer: allocate, write and free 16 MiB", ours, plain, neverBehind))
}

func everySize() { sweep("") }

func everySizeOnTwoProcs() {
	if runtime.GOMAXPROCS(2) > 2 { // or else everySize has measured it
		sweep(", GOMAXPROCS=2")
	}
}

// sweep reports each size as a detail, and the worst of them in the main table.
func sweep(setting string) {
	r := openDevice()
	defer r.close()
	r.warmStaging()
	data := ordinary(min(gib, *largestFlag*mib))
	var worst row
	worstLag, largest := math.Inf(-1), 0
	for size := 4; size <= len(data); size *= 4 {
		host := data[:size]
		r.withBuffer(host, func(b *cl.Buffer[byte]) {
			for _, d := range []direction{write, read} {
				ours, plain := r.move(d, b, host), r.moveInC("C", d, b, host)
				race(ours, plain)
				result := compareMoving(int64(size), fmt.Sprint(d, " of ", sizeName(size), setting), ours, plain, neverBehind)
				ourTime, plainTime := paired(ours, plain)
				if lag := (ourTime - plainTime) / allowance(plainTime); lag > worstLag {
					worst, worstLag = result, lag
				}
				result.Detail = true
				report(result)
			}
			largest = size
		})
	}
	if largest > 0 {
		worst.Work = fmt.Sprintf("the worst of every size from 4 B to %s: %s", sizeName(largest), worst.Work)
		report(worst)
	}
}
