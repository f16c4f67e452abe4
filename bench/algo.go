package main

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/cl"
)

// An inputKind is a kind of data, as in algo_input.h.
type inputKind int

const (
	randomInput inputKind = iota
	skewedInput
	sortedInput
	constantInput
)

// An algoInput is some 32-bit words on the device.
type algoInput struct {
	words int
	kind  inputKind
}

func (in algoInput) describe(work string) string {
	n, element := in.words, "uint32"
	if work == "sort_64" {
		n, element = n/2, "uint64"
	}
	return fmt.Sprint(countName(n), " ", []string{"", "skewed ", "sorted ", "equal "}[in.kind], element)
}

func countName(n int) string {
	if n&(n-1) == 0 {
		return fmt.Sprint("2^", bits.Len(uint(n))-1)
	}
	return fmt.Sprint(n)
}

var algoNames = map[string]string{"axpy": "element-wise", "sort_pairs": "sort pairs", "sort_64": "sort"}

func algoName(work string) string {
	if name, ok := algoNames[work]; ok {
		return name
	}
	return work
}

// An algoRig is package algo and its peers, on one device.
type algoRig struct {
	*rig
	peers []*algoPeer
	gpu   bool

	in                  algoInput
	input, keys, values *cl.Buffer[uint32]
}

func withAlgoRig(name string, use func(*algoRig)) {
	r := &algoRig{rig: openDevice()}
	defer r.close()
	r.gpu, r.peers = r.Device().Type()&cl.GPU != 0, r.startAlgoPeers(name)
	use(r)
	for _, p := range r.peers {
		check(p.stop())
	}
}

func (r *algoRig) load(in algoInput) {
	r.in = in
	for _, b := range []**cl.Buffer[uint32]{&r.input, &r.keys, &r.values} {
		(*b).Release()
		*b = must(cl.NewBuffer[uint32](r.Context, in.words, cl.NoZero()))
	}
	source := algo.Source(embeddedText("algo_input.h"))
	check(algo.For(r.q, "x[i] = input_word(i, kind)", algo.Out("x", r.input), algo.Val("kind", int(in.kind)), source))
}

// ask is algoPeer.ask for package algo.
func (r *algoRig) ask(work string, form algo.Option, times int) (took time.Duration, witness uint32) {
	q, output := r.q, r.keys
	var wide *cl.Buffer[uint64]
	if work == "sort_64" {
		wide = must(cl.View[uint64](r.keys))
		defer wide.Release()
	}
	for range times {
		if work == "axpy" || strings.HasPrefix(work, "sort") {
			check(r.keys.Copy(q, r.input))
		}
		if work == "sort_pairs" {
			output = r.values
			check(r.values.Copy(q, r.input))
		}
		r.finish()
		start := time.Now()
		switch work {
		case "sum":
			witness, output = must(algo.Sum(q, r.input, form)), nil
		case "filter":
			witness, output = uint32(must(algo.Filter(q, r.keys, r.input, "x < 0x80000000u", form))), nil
		case "scan":
			check(algo.Scan(q, r.keys, r.input, algo.Add, form))
		case "axpy":
			check(algo.For(q, "y[i] += a * x[i]", algo.Out("y", r.keys), algo.In("x", r.input), algo.Val("a", uint32(3)), form))
		case "sort":
			check(algo.Sort(q, r.keys, form))
		case "sort_64":
			check(algo.Sort(q, wide, form))
		case "sort_pairs":
			check(algo.SortPairs(q, r.keys, r.values, form))
		}
		if output != nil {
			r.finish()
		}
		took += time.Since(start)
	}
	if output != nil {
		word := []uint32{0}
		check(output.ReadAt(q, word, r.in.words/3))
		witness = word[0]
	}
	return took, witness
}

// compare times one work on the loaded input, and checks that all agree on its result.
func (r *algoRig) compare(work string, goal func(peer string) target) {
	name := algoName(work) + ", " + r.in.describe(work)
	_, want := r.ask(work, algo.Option{}, 1)
	contend := func(who string, ask func(times int) (time.Duration, uint32)) *contender {
		if _, got := ask(1); got != want { // this one builds the kernels
			failf("%s: %s has the result %d, and package algo has %d", name, who, got, want)
		}
		once, _ := ask(1)
		return &contender{name: who, batch: int(min(sampleTime/(once+1), 20)) + 1, run: func(times int) time.Duration {
			if once < 10*sampleTime { // a GPU takes a while to turn to another process
				ask(1)
			}
			took, _ := ask(times)
			return took
		}}
	}
	own := func(who string, form algo.Option) *contender {
		return contend(who, func(times int) (time.Duration, uint32) { return r.ask(work, form, times) })
	}
	ours, rivals := own("algo", algo.Option{}), []*contender{}
	if r.in == (algoInput{words: 1 << 24}) && work != "axpy" && work != "sort_pairs" {
		ours.charted(algoName(work) + " 2^24 numbers")
	}
	for _, p := range r.peers {
		if p.name != "CUB" || work != "axpy" {
			rivals = append(rivals, contend(p.name, func(times int) (time.Duration, uint32) { return p.ask(work, r.in, times) }))
		}
	}
	if r.Device().Info().NVIDIA != nil && work != "axpy" {
		rivals = append(rivals, own("the portable form", algo.Portable()))
	}
	if !r.gpu && work == "sort" {
		rivals = append(rivals, r.slicesSort())
	}
	all := append(rivals, ours)
	for start, round := time.Now(), 0; round < 3 || round < minRounds && time.Since(start) < 2*time.Second || time.Since(start) < *timeFlag; round++ {
		runRound(all)
	}
	var moved int64
	if work == "axpy" {
		moved = 12 * int64(r.in.words)
	}
	for _, rival := range rivals {
		report(compareMoving(moved, name, ours, rival, goal(rival.name)))
	}
}

func (r *algoRig) slicesSort() *contender {
	input := make([]uint32, r.in.words)
	check(r.input.Read(r.q, input))
	return &contender{name: "slices.Sort", batch: 1, run: func(int) time.Duration {
		keys, start := slices.Clone(input), time.Now()
		slices.Sort(keys)
		return time.Since(start)
	}}
}

// goal returns the targets for random input.
func (r *algoRig) goal(work string) func(peer string) target {
	n, sorts := r.in.words, strings.HasPrefix(work, "sort")
	return func(peer string) target {
		switch {
		case peer == "the portable form":
		case peer == "CUB" && sorts && n >= 1<<24:
			return within(1.35)
		case peer == "CUB" && (n == 1<<28 || n == 1<<24 && work != "sum"):
			return within(map[string]float64{"filter": 1.3, "scan": 1.25, "sum": 1.1}[work])
		case peer == "CUB":
		case r.gpu && sorts:
			return timesAsFast(6)
		case r.gpu && work == "filter":
			return timesAsFast(4)
		case r.gpu && work == "scan" && n == 1<<28:
			return timesAsFast(1.5)
		case r.gpu && (n <= 1<<20 || n <= 1<<24 && work != "axpy"):
			return timesAsFast(2)
		case r.gpu:
		case peer == "slices.Sort" && n >= 1<<20:
			return timesAsFast(12)
		case peer == "Boost.Compute" && n >= 1<<20 && (work == "sort" || work == "filter"):
			return timesAsFast(map[string]float64{"sort": 8, "filter": 3}[work])
		default:
			return timesAsFast(1)
		}
		return noTarget
	}
}

// algoSizes compares works on random input of several sizes.
func algoSizes(works ...string) func() {
	return func() {
		withAlgoRig(algoName(works[0]), func(r *algoRig) {
			sizes := []int{1 << 16, 1 << 20, 1 << 24}
			if r.gpu && *largestFlag >= 1024 {
				sizes = append(sizes, 1<<28)
			}
			for _, work := range works {
				for _, n := range sizes {
					r.load(algoInput{words: n})
					r.compare(work, r.goal(work))
				}
			}
		})
	}
}

// algoInputs compares works on input that nothing was tuned for.
func algoInputs() {
	withAlgoRig("other inputs", func(r *algoRig) {
		n, odd := 1<<22, 3_000_017
		if r.gpu {
			n, odd = 1<<24, 20_000_003
		}
		compare := func(in algoInput, works ...string) {
			r.load(in)
			for _, work := range works {
				r.compare(work, func(string) target { return noTarget })
			}
		}
		compare(algoInput{words: odd}, "sum", "scan", "filter", "sort")
		compare(algoInput{n, skewedInput}, "sort")
		compare(algoInput{n, sortedInput}, "sort")
		compare(algoInput{n, constantInput}, "sort")
		compare(algoInput{words: 2 * n}, "sort_64")
	})
}
