package main

import "fmt"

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
