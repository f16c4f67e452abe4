package source

import (
	"slices"
	"strings"
)

// A Kind is a sort of type.
type Kind uint8

// The kinds of type.
const (
	Named Kind = iota // one that the program does not define, such as float4
	Pointer
	Array
	Record // a struct or a union
	Enum
	function
)

// A Type is a C type with its typedefs resolved. It is plain data.
type Type struct {
	Kind    Kind
	Name    string   // of a Named type, as in "uint"; empty if it is not known
	Elem    *Type    // of a Pointer or an Array
	Members []Member // of a Record; nil until it is defined
	// Qualifiers are those of a Named type, without underscores: "const", "global".
	Qualifiers []string
}

// HasSize reports whether sizeof can be applied to the type.
func (t *Type) HasSize() bool {
	return t.Kind != function && t.Name != "void" && (t.Kind != Record || t.Members != nil) && !IsOpaque(t.Name)
}

// Access returns the qualifier of an image that is not read-only, or "".
func (t *Type) Access() string {
	for _, access := range []string{"write_only", "read_write"} {
		if slices.Contains(t.Qualifiers, access) {
			return access
		}
	}
	return ""
}

// A Member is a member of a struct or a union, or a parameter.
type Member struct {
	Name     string
	Type     *Type
	Overlaid bool // it shares its bytes with others, as in a union
	// Spelled and Qualifiers are the words before the declarator.
	Spelled    string
	Qualifiers []string

	at int // the position of Spelled, if it is one word that no macro made
}

func bracketStep(text string) int {
	switch text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// A parser reads declarations from the front of its tokens. It passes over what
// it does not understand, since the compiler has the last word.
type parser struct {
	*Declarations
	tokens []token
	depth  int
	// attributed is set by an attribute, which may make a type into another.
	attributed bool
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0].text
}

func (p *parser) accept(text string) bool {
	found := p.peek() == text
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

// skip takes one token, or a bracket with all up to its partner.
func (p *parser) skip() (taken []token) {
	n := 0
	for depth := 0; n < len(p.tokens); {
		depth += bracketStep(p.tokens[n].text)
		if n++; depth <= 0 {
			break
		}
	}
	taken, p.tokens = p.tokens[:n], p.tokens[n:]
	return taken
}

// inner takes a bracket, and returns a parser of what is in it.
func (p *parser) inner() *parser {
	tokens := p.skip()
	if len(tokens) < 2 || p.depth > MaxDepth {
		return &parser{Declarations: p.Declarations}
	}
	return &parser{Declarations: p.Declarations, tokens: tokens[1 : len(tokens)-1], depth: p.depth + 1}
}

// skipTo takes tokens up to one of the ends.
func (p *parser) skipTo(ends ...string) {
	for len(p.tokens) > 0 && !slices.Contains(ends, p.peek()) {
		p.skip()
	}
}

// attributes takes any that come next.
func (p *parser) attributes() {
	for slices.Contains([]string{"__attribute__", "__attribute", "_Alignas", "_Pragma"}, p.peek()) {
		p.attributed = p.attributed || p.peek() != "_Pragma"
		p.skip()
		p.skip()
	}
}

func (d *Declarations) read(tokens []token) {
	p := &parser{Declarations: d, tokens: tokens}
	for len(p.tokens) > 0 {
		if p.accept(gap) || p.accept(";") {
			continue
		}
		start := p.tokens
		p.attributed = false
		base := p.specifiers()
		for more := true; more; more = p.accept(",") {
			m, params := p.declarator(base)
			switch {
			case m.Name == "":
			case slices.Contains(base.Qualifiers, "typedef"):
				if p.attributed && m.Type.Kind == Named {
					m.Type = &Type{}
				}
				d.Types[m.Name], d.RenamesOpaque = m.Type, d.RenamesOpaque || IsOpaque(m.Type.Name)
			case params != nil:
				d.Functions[m.Name] = d.Functions[m.Name] || p.peek() == "{"
				if p.peek() == "{" && slices.Contains(base.Qualifiers, "kernel") {
					d.Kernels[m.Name] = params.parameters()
				}
			}
			if p.accept("=") {
				p.skipTo(",", ";")
			}
		}
		p.skipTo(";", "{")
		// What is not known may be, or be part of, any declaration.
		d.Doubtful = d.Doubtful || slices.ContainsFunc(start[:len(start)-len(p.tokens)], isUnknown)
		body := p.skip()
		if d.readPrototypes(body); len(body) > 1 && body[0].at >= 0 && body[len(body)-1].at >= 0 {
			d.bodies = append(d.bodies, [2]int{body[0].at, body[len(body)-1].at})
		}
	}
}

// readPrototypes finds the functions that a body declares: only there does a
// name come between another and a parenthesis.
func (d *Declarations) readPrototypes(body []token) {
	for i := 2; i < len(body); i++ {
		if body[i].text != "(" {
			continue
		}
		before, name := body[i-2].text, body[i-1].text
		if isIdentifier(before) && isIdentifier(name) && !statementWords[before] && !statementWords[name] && name[0] != '_' && !d.Functions[name] {
			d.Functions[name] = false
		}
	}
}

var (
	qualifiers = setOf("typedef extern static inline kernel const volatile restrict global local constant private generic " +
		"read_only write_only read_write pipe register extension")
	statementWords = setOf("if else for while do switch case return sizeof typeof asm volatile")
	integerWords   = setOf("signed unsigned char short int long")
)

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

// qualifier returns a qualifier without its underscores, or "" if text is none.
func qualifier(text string) string {
	if rest, ok := strings.CutPrefix(text, "__"); ok {
		text = strings.TrimSuffix(rest, "__")
	}
	if qualifiers[text] {
		return text
	}
	return ""
}

// specifiers reads the words before a declarator.
func (p *parser) specifiers() (m Member) {
	var integer []string
	for p.attributes(); len(p.tokens) > 0; p.attributes() {
		switch w := p.peek(); {
		case qualifier(w) != "":
			m.Qualifiers = append(m.Qualifiers, qualifier(w))
			p.skip()
		case integerWords[w]:
			integer = append(integer, w)
			p.skip()
		case w == "struct" || w == "union" || w == "enum":
			m.Type, m.Spelled = p.tagged()
		case strings.Contains(w, unknown):
			m.Type = &Type{}
			p.skip()
		case strings.Trim(w, "_") == "typeof" || w == "_Atomic":
			p.skip()
			if m.Type = (&Type{}); p.peek() == "(" {
				if in := p.inner(); in.Types[in.peek()] != nil && len(in.tokens) == 1 {
					m.Type = in.Types[in.peek()]
				}
			}
		case m.Type == nil && integer == nil && isIdentifier(w):
			m.Spelled, m.at = w, p.tokens[0].at
			if m.Type = p.Types[w]; m.Type == nil {
				m.Type = &Type{Name: w}
			}
			p.skip()
		default:
			return completed(m, integer)
		}
	}
	return completed(m, integer)
}

func completed(m Member, integer []string) Member {
	switch {
	case m.Type == nil && integer != nil:
		m.Spelled = IntegerName(integer)
		m.Type = &Type{Name: m.Spelled}
	case m.Type == nil || integer != nil:
		m.Type = &Type{}
	}
	if m.Type.Kind == Named {
		all := slices.Concat(m.Type.Qualifiers, m.Qualifiers)
		slices.Sort(all)
		m.Type = &Type{Name: m.Type.Name, Qualifiers: slices.Compact(all)}
	}
	return m
}

// IntegerName returns OpenCL C's short name for words such as "unsigned long
// int", or "" if it has none.
func IntegerName(words []string) string {
	sign, name := "", "int"
	for _, w := range words {
		switch {
		case !integerWords[w] || w == name && w == "long":
			return ""
		case w == "unsigned":
			sign = "u"
		case w != "signed" && w != "int":
			name = w
		}
	}
	return sign + name
}

// tagged reads a struct, a union or an enum.
func (p *parser) tagged() (t *Type, name string) {
	keyword := p.skip()[0].text
	if p.attributes(); isIdentifier(p.peek()) {
		name = keyword + " " + p.skip()[0].text
	}
	if t = p.Types[name]; t == nil {
		if t = (&Type{Kind: Record}); keyword == "enum" {
			t.Kind = Enum
		}
		if name != "" {
			p.Types[name] = t
		}
	}
	if p.peek() != "{" {
		return t, name
	}
	if in := p.inner(); t.Kind == Record {
		t.Members = in.members(keyword == "union")
	}
	return t, name
}

func isUnknown(t token) bool { return strings.Contains(t.text, unknown) }

// members reads the body of a record. Those of an anonymous member count as its own.
func (p *parser) members(union bool) []Member {
	members := []Member{}
	for len(p.tokens) > 0 {
		base := p.specifiers()
		anonymous := p.peek() == ";" && base.Type.Kind == Record && base.Spelled == ""
		if anonymous {
			members = append(members, base.Type.Members...)
		}
		for more := !anonymous; more; more = p.accept(",") {
			if m, _ := p.declarator(base); m.Name != "" && p.peek() != ":" && m.Type.Kind != function {
				members = append(members, m)
			}
			p.skipTo(",", ";")
		}
		p.accept(";")
	}
	for i := range members {
		members[i].Overlaid = members[i].Overlaid || union
	}
	return members
}

// declarator reads one, such as "(*p)[4]". For a function it also returns a
// parser of the parameters.
func (p *parser) declarator(m Member) (_ Member, params *parser) {
	for p.attributes(); p.peek() == "*" || qualifier(p.peek()) != ""; p.attributes() {
		if p.skip()[0].text == "*" {
			m.Type = &Type{Kind: Pointer, Elem: m.Type}
		}
	}
	var nested *parser
	if p.peek() == "(" {
		nested = p.inner()
	} else if isIdentifier(p.peek()) {
		m.Name = p.skip()[0].text
	}
	for p.attributes(); p.peek() == "[" || p.peek() == "("; p.attributes() {
		switch isArray, in := p.peek() == "[", p.inner(); {
		case !isArray:
			m.Type, params = &Type{Kind: function}, in
		case len(in.tokens) == 0: // it has no size
			m.Type = &Type{Kind: function}
		default:
			m.Type = &Type{Kind: Array, Elem: m.Type}
		}
	}
	if nested != nil {
		m, _ = nested.declarator(m)
	}
	return m, params
}

// parameters returns nil if any of them may depend on the device.
func (p *parser) parameters() (params []Member) {
	if slices.ContainsFunc(p.tokens, isUnknown) {
		return nil
	}
	for more := len(p.tokens) > 1; more; more = p.accept(",") {
		m, _ := p.declarator(p.specifiers())
		params = append(params, m)
		p.skipTo(",")
	}
	return params
}
