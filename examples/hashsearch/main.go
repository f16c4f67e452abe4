// Hashsearch finds a proof of work on all of the machine's devices at once: the
// least nonce for which SHA-256(SHA-256(text), nonce) starts with enough zero
// bits. Devices take batches from one counter, so a faster one does more.
//
//	go run ./examples/hashsearch -zeros 24 -text hello
package main

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/cl"
)

//go:embed sha256.cl
var source string

func main() {
	text := flag.String("text", "hello", "text to prove work on")
	zeros := flag.Uint("zeros", 22, "leading zero bits to look for, up to 32")
	flag.Parse()
	if *zeros > 32 {
		log.Fatal("-zeros can be 32 at most")
	}
	devices, err := cl.Devices()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("searching on", devices)

	s := &search{seed: sha256.Sum256([]byte(*text)), zeros: *zeros, batch: 1 << 20}
	nonce, err := s.run(devices)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("nonce %d gives %x\n", nonce, s.hash(nonce))
}

// A search is the problem, and what the devices share while they solve it.
type search struct {
	seed  [sha256.Size]byte
	zeros uint
	batch int

	batches atomic.Uint64 // handed out so far
	over    atomic.Bool
}

func (s *search) hash(nonce uint64) [sha256.Size]byte {
	return sha256.Sum256(binary.BigEndian.AppendUint64(s.seed[:], nonce))
}

// run returns the least nonce. Batches go out in order and each one is finished,
// so none that is less can have been missed.
func (s *search) run(devices []*cl.Device) (uint64, error) {
	nonces, errs := make([]uint64, len(devices)), make([]error, len(devices))
	var workers sync.WaitGroup
	for i, d := range devices {
		workers.Go(func() {
			nonces[i], errs[i] = s.work(d)
			s.over.Store(true)
		})
	}
	workers.Wait()
	return slices.Min(nonces), errors.Join(errs...)
}

// work searches on one device. It returns the largest uint64 if another ends the search.
func (s *search) work(d *cl.Device) (uint64, error) {
	c, err := cl.Open(cl.WithDevices(d)) // one each, since a context cannot span platforms
	if err != nil {
		return 0, err
	}
	defer c.Close()
	q := c.Queue()

	kernel, err := c.BuildKernel(source, "search")
	if err != nil {
		return 0, err
	}
	var seed cl.Vec8[uint32]
	for i := range seed {
		seed[i] = binary.BigEndian.Uint32(s.seed[4*i:])
	}
	hit := []uint32{math.MaxUint32}
	hitOnDevice, err := cl.Upload(q, hit)
	if err != nil {
		return 0, err
	}

	for !s.over.Load() {
		first := (s.batches.Add(1) - 1) * uint64(s.batch)
		if err := q.Launch(kernel, cl.Range(s.batch), hitOnDevice, seed, first, s.zeros); err != nil {
			return 0, err
		}
		if err := hitOnDevice.Read(q, hit); err != nil {
			return 0, err
		}
		if hit[0] != math.MaxUint32 {
			return first + uint64(hit[0]), nil
		}
	}
	return math.MaxUint64, nil
}
