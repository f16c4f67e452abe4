package progcache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
)

// An entry is magic, key, payload, checksum. The magic is part of every key. Users
// keep the results of Program.Binary, so what has this magic must always be read.
const (
	family   = "\x89OpenCL-Go "
	magic    = family + "1\n"
	maxEntry = 1 << 30
)

// The reasons for which an entry is refused.
var (
	ErrDamaged = errors.New("it is cut short or damaged")
	ErrForeign = errors.New("it was made for something else")
)

// Seal wraps payload so that Unseal notices any damage.
func Seal(key Key, payload []byte) []byte {
	data := slices.Concat([]byte(magic), key[:], payload)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Sealed reports whether data looks like a result of Seal, of any version.
func Sealed(data []byte) bool { return bytes.HasPrefix(data, []byte(family)) }

// Unseal returns the payload that was sealed with key.
func Unseal(key Key, data []byte) ([]byte, error) {
	start, end := len(magic)+len(key), len(data)-crc32.Size
	if end < start || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, ErrDamaged
	}
	if string(data[:len(magic)]) != magic || Key(data[len(magic):start]) != key {
		return nil, ErrForeign
	}
	return data[start:end], nil
}

// A Codec writes a payload's fields or reads them back, so that one function
// can state a format for both. It takes a fraction of the time of gob or JSON,
// which would show in a hit. It is for one goroutine.
type Codec struct {
	data    []byte
	text    string // the end of data, copied once for all strings to share
	reading bool
	damaged bool
}

// Encode returns the fields that visit passes to the codec.
func Encode(visit func(*Codec)) []byte {
	var c Codec
	visit(&c)
	return c.data
}

// Decode sets the fields that visit passes to the codec.
func Decode(payload []byte, visit func(*Codec)) error {
	c := Codec{data: payload, reading: true}
	if visit(&c); c.damaged || len(c.data) > 0 {
		return ErrDamaged
	}
	return nil
}

// More reports whether fields follow, so that a later format can add some at the
// end of an earlier one.
func (c *Codec) More() bool { return !c.reading || len(c.data) > 0 }

// Int codes a number from 0 to 2^31-1.
func Int[T ~int | ~uint8](c *Codec, v *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*v))
		return
	}
	n, size := binary.Uvarint(c.data)
	if *v = T(n); size <= 0 || n >= 1<<31 || uint64(*v) != n {
		*v, c.damaged, c.data = 0, true, nil
		return
	}
	c.data = c.data[size:]
}

// Bool codes a truth value.
func Bool(c *Codec, v *bool) {
	var n uint8
	if *v {
		n = 1
	}
	if Int(c, &n); c.reading {
		*v = n != 0
	}
}

// length codes the number of things that follow, each of a byte or more.
func (c *Codec) length(n int) int {
	if Int(c, &n); c.reading && n > len(c.data) {
		n, c.damaged, c.data = 0, true, nil
	}
	return n
}

// Bytes codes a slice, which then shares the payload's memory.
func Bytes(c *Codec, v *[]byte) {
	if n := c.length(len(*v)); c.reading {
		*v, c.data = c.data[:n:n], c.data[n:]
	} else {
		c.data = append(c.data, *v...)
	}
}

// String codes a string. Reading the first copies the rest of the payload, so
// large fields should come before it.
func String(c *Codec, v *string) {
	n := c.length(len(*v))
	if !c.reading {
		c.data = append(c.data, *v...)
		return
	}
	if len(c.text) < len(c.data) {
		c.text = string(c.data)
	}
	*v, c.data = c.text[len(c.text)-len(c.data):][:n], c.data[n:]
}

// Slice codes each element of a slice with visit.
func Slice[T any](c *Codec, v *[]T, visit func(*Codec, *T)) {
	n := c.length(len(*v))
	if c.reading {
		*v = make([]T, 0, min(n, 64)) // n is not yet to be trusted
	}
	for i := 0; i < n && !c.damaged; i++ {
		if c.reading {
			*v = append(*v, *new(T))
		}
		visit(c, &(*v)[i])
	}
}
