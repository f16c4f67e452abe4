package main

import "strings"

// plainTypes maps the C types that get no Go type of their own.
var plainTypes = map[string]string{
	"char": "byte", "unsigned char": "byte", "int": "int32", "size_t": "int", "intptr_t": "int",
	"cl_char": "int8", "cl_short": "int16", "cl_int": "int32", "cl_long": "int64",
	"cl_uchar": "uint8", "cl_ushort": "uint16", "cl_uint": "uint32", "cl_ulong": "uint64",
	"cl_half": "uint16", "cl_float": "float32", "cl_double": "float64",
	"cl_bitfield": "uint64", "cl_properties": "uint64",

	// Types of other APIs.
	"cl_GLint": "int32", "cl_GLenum": "uint32", "cl_GLuint": "uint32", "cl_GLsync": "uintptr",
	"CLeglImageKHR": "uintptr", "CLeglDisplayKHR": "uintptr", "CLeglSyncKHR": "uintptr",
	"HANDLE": "uintptr", "UINT": "uint32", "D3DFORMAT": "uint32", "DXGI_FORMAT": "uint32",
	"VASurfaceID": "uint32", "VAImageFormat": "[12]uint32",
}

// aliases holds the types that share their constants with another.
var aliases = map[string]string{
	"cl_svm_mem_flags":        "cl_mem_flags",
	"cl_queue_properties_khr": "cl_queue_properties",
}

// opaque reports whether Go sees a pointer to the type as an unsafe.Pointer.
func opaque(base string) bool {
	return base == "void" || base == "cl_icd_dispatch" || strings.HasPrefix(base, "ID3D") || strings.HasPrefix(base, "IDirect3D")
}

// goType returns the Go type for a C type with that many stars.
func goType(base string, stars int) string {
	if opaque(base) {
		return strings.Repeat("*", stars-1) + "unsafe.Pointer"
	}
	name, ok := plainTypes[base]
	if !ok {
		name = exported(base)
	}
	return strings.Repeat("*", stars) + name
}

// named reports whether the typedef name gets a Go type of its own.
func (r *registry) named(name string) bool {
	_, ok := r.typedefs[name]
	return ok && plainTypes[name] == "" && !opaque(name)
}

// wide reports whether the type has 64 bits on every machine.
func (r *registry) wide(name string) bool { return r.derives(name, "cl_ulong") }

// members returns a struct's members. A union stands as its last one.
func (t typeNode) members() []decl {
	var members []decl
	for _, m := range t.Members {
		text := m.text()
		if strings.HasPrefix(text, "union") {
			parts := strings.Split(text, ";")
			text = strings.TrimSpace(parts[len(parts)-2])
		}
		members = append(members, parseDecl(text))
	}
	return members
}

func writeTypes(out output, r *registry) {
	for _, t := range r.Types {
		if t.Category == "struct" {
			writeStruct(out.file("api/zstructs.go"), r, t)
		}
		d, ok := t.typedef()
		if !ok || !r.named(d.name) {
			continue
		}
		f, name := out.file("api/ztypes.go"), exported(d.name)
		switch {
		case d.stars > 0:
			f.line("\n// %s is the handle %s.\ntype %[1]s uintptr", name, d.name)
		case aliases[d.name] != "":
			f.line("\n// %s is %s.\ntype %[1]s = %[3]s", name, d.name, exported(aliases[d.name]))
		default:
			f.line("\n// %s is %s.\ntype %[1]s %[3]s", name, d.name, goType(d.base, 0))
		}
	}
}

func writeStruct(f *file, r *registry, t typeNode) {
	f.line("\n// %s is %s.\ntype %[1]s struct {\n_ structs.HostLayout\n", exported(t.Name), t.Name)
	var padding string
	for _, m := range t.members() {
		typ := goType(m.base, m.stars)
		if m.stars == 0 && r.wide(m.base) {
			// A blank last field cannot do this: Go pads one of size 0.
			padding = " + tailPadding"
		}
		if m.length != "" {
			typ = "[" + exported(m.length) + padding + "]" + typ
		}
		f.line("%s %s // %s", exported(m.name), typ, m.name)
	}
	f.line("}")
}
