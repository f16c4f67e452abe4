//go:build !noopencl && linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)

package loader

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// An image is a loaded ELF library, seen through the dynamic linker's tables.
// All the architectures that this file builds for are little-endian.
type image struct {
	handle  library
	base    uintptr
	tags    map[uintptr]uintptr // the dynamic section
	needs   []string            // the libraries that it depends on
	symbols uintptr
	strings uintptr
}

// linkMap is the public start of struct link_map.
type linkMap struct {
	base    uintptr
	name    *byte
	dynamic uintptr
}

// Tags of the dynamic section.
const (
	dtNeeded    = 1
	dtPLTRelSz  = 2
	dtHash      = 4
	dtStrTab    = 5
	dtSymTab    = 6
	dtRela      = 7
	dtRelaSz    = 8
	dtSymEnt    = 11
	dtRel       = 17
	dtRelSz     = 18
	dtPLTRel    = 20
	dtJmpRel    = 23
	dtGNUHash   = 0x6ffffef5
	dtRelaCount = 0x6ffffff9
	dtRelCount  = 0x6ffffffa
)

// libc holds the C library's functions. dlinfo is 0 where that is too old.
var libc = sync.OnceValue(func() (c struct{ dlinfo, dlsym, errno, iteratePhdr, sigaction uintptr }) {
	c.dlinfo, c.dlsym, c.errno = processSymbol("dlinfo"), processSymbol("dlsym"), processSymbol("__errno_location")
	c.iteratePhdr, c.sigaction = processSymbol("dl_iterate_phdr"), processSymbol("sigaction")
	return c
})

// linkMap returns nil if the C library does not tell.
func (l library) linkMap() *linkMap {
	const requestLinkMap = 2 // RTLD_DI_LINKMAP
	var address uintptr
	if l == 0 || libc().dlinfo == 0 || status(libc().dlinfo, uintptr(l), requestLinkMap, uintptr(unsafe.Pointer(&address))) != 0 {
		return nil
	}
	return at[linkMap](address)
}

// file returns the name under which the library is loaded, or "".
func (l library) file() string {
	if link := l.linkMap(); link != nil {
		return unix.BytePtrToString(link.name)
	}
	return ""
}

// loadedImage returns the library that is loaded under name, or nil.
func loadedImage(name string) *image {
	const noLoad = 4 // RTLD_NOLOAD
	if name == "" {  // the program itself
		return nil
	}
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|noLoad)
	if err != nil {
		return nil
	}
	link := library(handle).linkMap()
	if link == nil {
		return nil
	}
	m := &image{handle: library(handle), base: link.base, tags: make(map[uintptr]uintptr, 32)}
	var needs []uintptr
	for entry := link.dynamic; *at[uintptr](entry) != 0; entry += 2 * wordSize {
		tag, value := *at[uintptr](entry), *at[uintptr](entry + wordSize)
		if m.tags[tag] = value; tag == dtNeeded {
			needs = append(needs, value)
		}
	}
	m.symbols, m.strings = m.address(dtSymTab), m.address(dtStrTab)
	for _, offset := range needs {
		m.needs = append(m.needs, unix.BytePtrToString(at[byte](m.strings+offset)))
	}
	return m
}

// address returns the address under a tag, or 0. On most architectures glibc
// has added the base to it already, which musl never does.
func (m *image) address(tag uintptr) uintptr {
	value := m.tags[tag]
	if value != 0 && value < m.base {
		value += m.base
	}
	return value
}

// imported returns the index of an imported symbol, or 0.
func (m *image) imported(name string) uintptr {
	// The second word of a GNU hash table counts the symbols left out of it,
	// which are the imports. That of the older table counts all symbols.
	hash := m.address(dtGNUHash)
	if hash == 0 {
		if hash = m.address(dtHash); hash == 0 {
			return 0
		}
	}
	sectionField := uintptr(6) // st_shndx, which is 0 in an import
	if wordSize == 4 {
		sectionField = 14
	}
	size := m.tags[dtSymEnt]
	for index := range uintptr(*at[uint32](hash + 4)) {
		symbol := m.symbols + index*size
		if *at[uint16](symbol + sectionField) == 0 && equalsCString(m.strings+uintptr(*at[uint32](symbol)), name) {
			return index
		}
	}
	return 0
}

func equalsCString(address uintptr, s string) bool {
	for i := range len(s) {
		if *at[byte](address + uintptr(i)) != s[i] {
			return false
		}
	}
	return *at[byte](address + uintptr(len(s))) == 0
}

// redirect makes the library call fn in place of an imported function.
func (m *image) redirect(name string, fn uintptr) {
	index := m.imported(name)
	if index == 0 {
		return
	}
	indexShift := uint(32)
	if wordSize == 4 {
		indexShift = 8
	}
	// A relocation is an offset, the symbol and type, and in RELA an addend.
	const rel, rela = 2 * wordSize, 3 * wordSize
	plt := rel
	if m.tags[dtPLTRel] == dtRela {
		plt = rela
	}
	// The leading relocations that a count covers have no symbol.
	for _, table := range []struct{ start, size, step, skip uintptr }{
		{m.address(dtJmpRel), m.tags[dtPLTRelSz], plt, 0},
		{m.address(dtRela), m.tags[dtRelaSz], rela, m.tags[dtRelaCount]},
		{m.address(dtRel), m.tags[dtRelSz], rel, m.tags[dtRelCount]},
	} {
		for entry := table.start + table.skip*table.step; entry < table.start+table.size; entry += table.step {
			if *at[uintptr](entry + wordSize)>>indexShift == index {
				m.store(m.base+*at[uintptr](entry), fn)
			}
		}
	}
}

// store writes a word of the library's data, and leaves its protection as it was.
func (m *image) store(address, value uintptr) {
	const ptLoad, ptRelro, writeFlag = 1, 0x6474e552, 2
	pageSize := uintptr(os.Getpagesize())
	page := address &^ (pageSize - 1)
	var data, sealed bool
	for _, s := range m.segments() {
		start, end := m.base+s.address, m.base+s.address+s.size
		data = data || s.kind == ptLoad && s.flags&writeFlag != 0 && start <= address && address < end
		sealed = sealed || s.kind == ptRelro && start&^(pageSize-1) <= page && page+pageSize <= end
	}
	if !data {
		return
	}
	if sealed {
		bytes := unsafe.Slice(at[byte](page), pageSize)
		if syscall.Mprotect(bytes, syscall.PROT_READ|syscall.PROT_WRITE) != nil {
			return
		}
		defer func() { _ = syscall.Mprotect(bytes, syscall.PROT_READ) }()
	}
	atomic.StoreUintptr(at[uintptr](address), value)
}

// A segment is what matters here of a program header.
type segment struct {
	kind, flags   uint32
	address, size uintptr
}

// phdrInfo is the start of struct dl_phdr_info.
type phdrInfo struct {
	base, name, headers uintptr
	count               uint16
}

// findHeaders is dl_iterate_phdr's callback. It fills in the phdrInfo whose base is set.
var findHeaders = sync.OnceValue(func() uintptr {
	return NewCallback(func(info *phdrInfo, _ uintptr, wanted *phdrInfo) uintptr {
		if info.base != wanted.base {
			return 0
		}
		*wanted = *info
		return 1
	})
})

func (m *image) segments() []segment {
	info := &phdrInfo{base: m.base}
	callWithPointers(libc().iteratePhdr, findHeaders(), uintptr(unsafe.Pointer(info)))
	size, flagsField := uintptr(56), uintptr(4)
	if wordSize == 4 {
		size, flagsField = 32, 24
	}
	segments := make([]segment, info.count)
	for i := range segments {
		header := info.headers + uintptr(i)*size
		segments[i] = segment{
			kind:    *at[uint32](header),
			flags:   *at[uint32](header + flagsField),
			address: *at[uintptr](header + 2*wordSize),
			size:    *at[uintptr](header + 5*wordSize),
		}
	}
	return segments
}
