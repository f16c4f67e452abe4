package main

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
)

// registry is the part of cl.xml that the generator reads.
type registry struct {
	Types      []typeNode    `xml:"types>type"`
	Groups     []enumGroup   `xml:"enums"`
	Commands   []commandNode `xml:"commands>command"`
	Features   []provider    `xml:"feature"`
	Extensions []provider    `xml:"extensions>extension"`

	typedefs map[string]decl   // by the name that each defines
	origins  map[string]origin // of commands and constants, by name
}

// markup is C source with XML tags around its words.
type markup struct {
	XML string `xml:",innerxml"`
}

type typeNode struct {
	markup
	Category string   `xml:"category,attr"`
	Name     string   `xml:"name,attr"`
	Members  []markup `xml:"member"`
}

type enumGroup struct {
	Name  string     `xml:"name,attr"`
	Enums []enumNode `xml:"enum"`
}

type enumNode struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
	Bit   string `xml:"bitpos,attr"`
}

type commandNode struct {
	Proto  markup   `xml:"proto"`
	Params []markup `xml:"param"`
}

// A provider is a version of OpenCL or an extension.
type provider struct {
	Name     string `xml:"name,attr"`
	Version  string `xml:"number,attr"` // empty for an extension
	Requires []struct {
		Comment  string     `xml:"comment,attr"`
		Enums    []enumNode `xml:"enum"`
		Commands []enumNode `xml:"command"`
	} `xml:"require"`
}

// An origin says where a command or constant first appears.
type origin struct {
	version   string // such as "1.2"
	extension string
	comment   string // often names a constant's type, or a deprecation
}

func (o origin) String() string {
	if o.version != "" {
		return "OpenCL " + o.version
	}
	return o.extension
}

// family names the share of the generated files that a name belongs in.
func (o origin) family() string {
	switch {
	case o.version != "":
		return "core"
	case strings.HasPrefix(o.extension, "cl_khr_"):
		return "khr"
	}
	return "vendor"
}

func parseRegistry(data []byte) (*registry, error) {
	r := &registry{typedefs: map[string]decl{}, origins: map[string]origin{}}
	if err := xml.Unmarshal(data, r); err != nil {
		return nil, err
	}
	for _, t := range r.Types {
		if d, ok := t.typedef(); ok {
			r.typedefs[d.name] = d
		}
	}
	for _, p := range slices.Concat(r.Features, r.Extensions) {
		for _, req := range p.Requires {
			for _, e := range slices.Concat(req.Enums, req.Commands) {
				if _, seen := r.origins[e.Name]; !seen {
					r.origins[e.Name] = p.origin(req.Comment)
				}
			}
		}
	}
	return r, nil
}

func (p provider) origin(comment string) origin {
	if p.Version != "" {
		return origin{version: p.Version, comment: comment}
	}
	return origin{extension: p.Name, comment: comment}
}

var (
	tags      = regexp.MustCompile(`<[^>]*>`)
	entities  = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", `\`, "")
	attribute = regexp.MustCompile(` *(__attribute__.*)?;$`)
)

// text returns the C source on one line.
func (m markup) text() string {
	return strings.Join(strings.Fields(entities.Replace(tags.ReplaceAllString(m.XML, ""))), " ")
}

func (t typeNode) typedef() (decl, bool) {
	text, ok := strings.CutPrefix(t.text(), "typedef ")
	if !ok {
		return decl{}, false
	}
	return parseDecl(attribute.ReplaceAllString(text, "")), true
}

// A decl is a C declaration: a parameter, member, typedef or function's head.
type decl struct {
	text     string
	name     string
	base     string // the type, less const and stars
	stars    int
	constant bool
	length   string // of an array
	callback string // of a function pointer: the type of its first parameter
}

var (
	functionPointer = regexp.MustCompile(`CL_CALLBACK\* (\w+)\)\((?:const )?(\w+)`)
	variable        = regexp.MustCompile(`^(const )?(.*?) ?(\**) ?(\w+)(\[\w*\])?$`)
)

func parseDecl(text string) decl {
	if m := functionPointer.FindStringSubmatch(text); m != nil {
		return decl{text: text, name: m[1], base: "void", stars: 1, callback: m[2]}
	}
	m := variable.FindStringSubmatch(text)
	d := decl{text: text, name: m[4], base: m[2], stars: len(m[3]), constant: m[1] != "", length: strings.Trim(m[5], "[]")}
	if m[5] == "[]" {
		d.stars++
	}
	return d
}

// derives reports whether the type name is ancestor, or a typedef that leads to it.
func (r *registry) derives(name, ancestor string) bool {
	d, ok := r.typedefs[name]
	return name == ancestor || ok && d.stars == 0 && r.derives(d.base, ancestor)
}
