package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/opencl/opencl/cmd/clstatic/internal/launcher"
)

// An image is the part of an executable that the kernel loads. Symbols and
// debug information are cut off, since the launcher copies every byte at each
// start; Go's stack traces and profiles use neither.
type image struct {
	elf  *elf.File // the headers as the linker wrote them
	data []byte
}

func readImage(path string) (*image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("go build made no executable; name one main package: %w", err)
	}
	var end uint64
	for _, p := range f.Progs {
		end = max(end, p.Off+p.Filesz)
	}
	m := &image{elf: f, data: data[:end]}
	if f.Class == elf.ELFCLASS32 {
		return m, edit(m, 0, func(h *elf.Header32) { h.Shoff, h.Shnum, h.Shstrndx = 0, 0, 0 })
	}
	return m, edit(m, 0, func(h *elf.Header64) { h.Shoff, h.Shnum, h.Shstrndx = 0, 0, 0 })
}

func (m *image) needsLoader() bool { return m.find(elf.PT_INTERP) >= 0 }

// find returns the index of a program header, or -1.
func (m *image) find(t elf.ProgType) int {
	return slices.IndexFunc(m.elf.Progs, func(p *elf.Prog) bool { return p.Type == t })
}

// reserveLoader points PT_INTERP at blank bytes for the launcher to fill, and
// returns their offset. They lie in the gap that Go's linker leaves after the
// program headers, which is mapped: loaders read their own name from there.
func (m *image) reserveLoader() (offset uint64, err error) {
	const room = launcher.LoaderRoom
	errNoRoom := errors.New("no room for a loader's path after the ELF headers: link with Go's own linker")
	i := m.find(elf.PT_PHDR)
	if i < 0 {
		return 0, errNoRoom
	}
	table := m.elf.Progs[i]
	offset, addr := table.Off+table.Filesz, table.Vaddr+table.Filesz
	if slices.ContainsFunc(m.elf.Sections, func(s *elf.Section) bool {
		return s.Flags&elf.SHF_ALLOC != 0 && s.Addr < addr+room && s.Type != elf.SHT_NOBITS
	}) {
		return 0, errNoRoom
	}
	clear(m.data[offset : offset+room])

	entry := m.header(elf.PT_INTERP)
	if m.elf.Class == elf.ELFCLASS32 {
		return offset, edit(m, entry, func(p *elf.Prog32) {
			p.Off, p.Vaddr, p.Paddr, p.Filesz, p.Memsz = uint32(offset), uint32(addr), uint32(addr), room, room
		})
	}
	return offset, edit(m, entry, func(p *elf.Prog64) {
		p.Off, p.Vaddr, p.Paddr, p.Filesz, p.Memsz = offset, addr, addr, room, room
	})
}

// header returns the offset of a program header. The image must have it, and a PT_PHDR.
func (m *image) header(t elf.ProgType) uint64 {
	table := m.elf.Progs[m.find(elf.PT_PHDR)]
	return table.Off + table.Filesz/uint64(len(m.elf.Progs))*uint64(m.find(t))
}

// enlargeStacks gives threads on musl the 8 MiB that they get on glibc, which
// drivers count on. musl takes the size from PT_GNU_STACK, and else uses 128 KiB.
func (m *image) enlargeStacks() error {
	const size = 8 << 20
	if m.find(elf.PT_GNU_STACK) < 0 {
		return errors.New("the program has no PT_GNU_STACK header: link with Go's own linker")
	}
	if m.elf.Class == elf.ELFCLASS32 {
		return edit(m, m.header(elf.PT_GNU_STACK), func(p *elf.Prog32) { p.Memsz = size })
	}
	return edit(m, m.header(elf.PT_GNU_STACK), func(p *elf.Prog64) { p.Memsz = size })
}

// edit changes in place the ELF structure at an offset.
func edit[T any](m *image, offset uint64, change func(*T)) error {
	var v T
	if _, err := binary.Decode(m.data[offset:], m.elf.ByteOrder, &v); err != nil {
		return err
	}
	change(&v)
	_, err := binary.Encode(m.data[offset:], m.elf.ByteOrder, &v)
	return err
}
