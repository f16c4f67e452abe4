package main

import (
	"fmt"
	"strings"
)

// checkStackPacking refuses a call that Apple's arm64 ABI would lay out
// differently from the native call, which gives each argument 8 bytes. There,
// arguments after the eighth go on the stack at their natural alignment, so
// two 4-byte ones in a row share a word.
func (r *registry) checkStackPacking(params []decl) error {
	const registers, word = 8, 8
	offset := 0
	for i, p := range params[min(registers, len(params)):] {
		size := word
		if p.stars == 0 && r.narrow(p.base) {
			size = 4
		}
		offset = (offset + size - 1) / size * size
		if offset != i*word {
			return fmt.Errorf("on Apple's arm64 %s is packed at stack offset %d, and the native call puts it at %d", p.name, offset, i*word)
		}
		offset += size
	}
	return nil
}

// narrow reports whether the type has 32 bits on every machine.
func (r *registry) narrow(name string) bool {
	if typ, ok := plainTypes[name]; ok {
		return typ == "int32" || typ == "uint32"
	}
	d, ok := r.typedefs[name]
	return ok && d.stars == 0 && r.narrow(d.base)
}

// checkFrame refuses a call that api's frame has no room for.
func (m *method) checkFrame() error {
	const maxArguments, maxPointers, maxWides, maxOuts = 20, 10, 3, 4
	pointers, wides := 0, 0
	for i, p := range m.cParams {
		if strings.HasPrefix(m.args[i], "f.wide") {
			wides++
		}
		pointers += min(p.stars, 1)
		if p.name == "strings" || p.name == "binaries" || p.name == "header_include_names" {
			pointers++ // for what the list points to
		}
	}
	if len(m.args) > maxArguments || pointers > maxPointers || wides > maxWides || m.outs > maxOuts {
		return fmt.Errorf("%d arguments, %d pointers, %d of 64 bits and %d out-values are too many for a frame", len(m.args), pointers, wides, m.outs)
	}
	return nil
}
