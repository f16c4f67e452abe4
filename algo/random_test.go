package algo

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"testing"

	"github.com/opencl/opencl/cl"
)

func philox(counter [4]uint32, key [2]uint32) [4]uint32 {
	for range 10 {
		high0, low0 := bits.Mul32(0xD2511F53, counter[0])
		high1, low1 := bits.Mul32(0xCD9E8D57, counter[2])
		counter = [4]uint32{high1 ^ counter[1] ^ key[0], low1, high0 ^ counter[3] ^ key[1], low0}
		key = [2]uint32{key[0] + 0x9E3779B9, key[1] + 0xBB67AE85}
	}
	return counter
}

const seed = 0x1122334455667788

// block returns what a generator of the test's seed gives after some blocks.
func block(stream, id, after int) [4]uint32 {
	return philox([4]uint32{uint32(id), 0, uint32(after), uint32(stream)}, [2]uint32{seed & math.MaxUint32, seed >> 32})
}

func TestIncludeGivesPhilox(t *testing.T) {
	// The counters, keys and answers of philox4x32-10 in Random123's tests/kat_vectors.
	const ones = math.MaxUint32
	counters := []cl.Vec4[uint32]{{}, {ones, ones, ones, ones}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}
	keys := []cl.Vec2[uint32]{{}, {ones, ones}, {0xa4093822, 0x299f31d0}}
	answers := []cl.Vec4[uint32]{
		{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
		{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
	}
	r := open(t)
	k := must(r.c.BuildKernel(`#include <algo/random.h>
		kernel void draw(global uint4 *blocks, global const uint2 *keys, global uint *fifth, uint4 stream) {
			const size_t i = get_global_id(0);
			blocks[i] = philox4x32_10(blocks[i], keys[i]);
			random_t r = random_open(stream, i);
			for (int j = 0; j < 5; j++) fifth[i] = random_uint(&r);
		}`, "draw", Include()))(t)
	blocks, fifth := upload(r, counters), upload(r, make([]uint32, 3))
	r.check(r.q.Launch(k, cl.Range(3), blocks, upload(r, keys), fifth, NewRandom(seed).Stream()))
	expect(r, blocks, answers)
	expect(r, fifth, generate(3, func(i int) uint32 { return block(0, i, 1)[0] }))
}

// uniforms checks each call against the next stream, in which word gives an element.
func uniforms[T cl.Number](element func(word []byte) T) func(*rig) {
	return func(r *rig) {
		if !has[T](r) {
			return
		}
		source, stream, size := NewRandom(seed), 0, len(bytesOf(make([]T, 1)))
		r.most = min(r.most, 1<<16)
		r.sizes(func(n int) {
			b := upload(r, make([]T, n))
			r.check(Uniform(r.q, b, source, r.form))
			var words []byte
			for id := 0; len(words) < n*size; id++ {
				words, _ = binary.Append(words, binary.LittleEndian, block(stream, id, 0))
			}
			expect(r, b, generate(n, func(i int) T { return element(words[i*size:]) }))
			stream++
		})
	}
}

func TestUniform(t *testing.T) {
	order := binary.LittleEndian
	inForms(t, "float32", uniforms(func(w []byte) float32 { return float32(order.Uint32(w)>>8) / (1 << 24) }))
	inForms(t, "float64", uniforms(func(w []byte) float64 { return float64(order.Uint64(w)>>11) / (1 << 53) }))
	inForms(t, "int8", uniforms(func(w []byte) int8 { return int8(w[0]) }))
	inForms(t, "uint16", uniforms(order.Uint16))
	inForms(t, "uint64", uniforms(order.Uint64))
}

// normals compares with Box and Muller's formula, and then the bits with a checksum
// that every device must give.
func normals[T float32 | float64](tolerance float64, checksum uint32, inputs func(i int) (u, turn float64)) func(*rig) {
	return func(r *rig) {
		if !has[T](r) {
			return
		}
		b := upload(r, make([]T, 4001))
		r.check(Normal(r.q, b, NewRandom(seed), r.form))
		got := download(r, b)
		for i, x := range got {
			u, turn := inputs(i)
			want := math.Sqrt(-2*math.Log(u)) * math.Cos(2*math.Pi*(turn-0.125-0.25*float64(i%2)))
			if !(math.Abs(float64(x)-want) < tolerance) {
				r.Fatalf("element %d is %v, and should be %v", i, x, want)
			}
		}
		if sum := crc32.ChecksumIEEE(bytesOf(got)); sum != checksum {
			r.Errorf("the checksum is %#x, and other devices give %#x", sum, checksum)
		}
	}
}

func TestNormal(t *testing.T) {
	inForms(t, "float32", normals[float32](2e-5, 0x47e47c58, func(i int) (u, turn float64) {
		w := block(0, i/4, 0)
		return (float64(w[i&2]) + 0.5) / (1 << 32), float64(w[i&2+1]>>8) / (1 << 24)
	}), native)
	inForms(t, "float64", normals[float64](1e-13, 0xd2b6296f, func(i int) (u, turn float64) {
		w := block(0, i/2, 0)
		uniform := func(low, high uint32) float64 { return float64((uint64(high)<<32|uint64(low))>>11) / (1 << 53) }
		return 1 - uniform(w[0], w[1]), uniform(w[2], w[3])
	}))
}

func TestRandGivesEachIndexAGenerator(t *testing.T) {
	inForms(t, "two calls", func(r *rig) {
		b, source := upload(r, make([]uint32, 300)), NewRandom(seed)
		for stream := range 2 {
			r.check(For(r.q, "y[i] = random_uint(r); y[i] ^= random_uint(r)", Out("y", b), Rand("r", source), r.form))
			expect(r, b, generate(300, func(i int) uint32 { return block(stream, i, 0)[0] ^ block(stream, i, 0)[1] }))
		}
	})
}
