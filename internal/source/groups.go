package source

import (
	"regexp"
	"slices"
	"strings"
)

// A kernel can tell how its range is split only through a built-in function, local
// memory, an attribute or assembly, and each of those has a name. So this file
// collects every name that a kernel could reach, through functions and macros and
// in every arm of every conditional, and looks for one that is not known to be
// harmless. It decides no conditional and expands no macro, and so has no guess to
// get wrong.

// telling lists the starts of the names that let a kernel tell.
var telling = strings.Fields(`get_local_ get_group_ get_num_ get_enqueued_ get_global_size get_global_offset get_global_linear_id
	get_work_dim get_sub_group get_max_ get_kernel_ get_default_queue get_fence to_local barrier work_group_ sub_group_ async_work_group
	wait_group_events named_barrier enqueue_kernel enqueue_marker ndrange_ reqd_ max_work_group max_global_work memory_scope_work_group
	memory_scope_sub_group CLK_LOCAL_MEM_FENCE intel_ amd_ amdgpu_ arm_get_ qcom_ pocl_ opencl_local address_space`)

// tellingWords lists whole names. The last few can give a function a second name.
var tellingWords = setOf("local asm extern alias weakref ifunc")

// harmless matches the names that start with an underscore, or are called, and
// that the program need not define.
var harmless = regexp.MustCompile(`^(` + strings.Join(strings.Fields(`
	(__)?(kernel|global|constant|private|generic|read_only|write_only|read_write|const|volatile|restrict|inline|typeof|alignof)(__)?
	__attribute__|__VA_ARGS__|__(FILE|LINE|func|FUNCTION|COUNTER)__|__(OPENCL|ENDIAN|IMAGE|FAST)_[A-Z_]+|__opencl_c_\w+|_Bool|_Static_assert|_Pragma
	(__)?(aligned|packed|always_inline|noinline|unused|pure|overloadable|vec_type_hint|ext_vector_type|opencl_unroll_hint|endian)(__)?
	if|else|for|while|do|switch|case|return|sizeof|vec_step|void|bool|signed|unsigned|size_t|(u?(char|short|int|long)|half|float|double)\d*
	get_global_id|get_image_\w+|(read|write)_image(f|i|ui|h)|(convert|as)_\w+|v(load|store)\w*|atom(ic)?_\w+|(read_|write_)?mem_fence|prefetch|printf
	(native_|half_)?(a?(sin|cos|tan)(h|pi)?|atan2(pi)?|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|pow[nr]?|r?sqrt|cbrt|rootn|divide|recip)
	ceil|floor|trunc|round|rint|copysign|erfc?|fabs|fdim|fma|fmax|fmin|fmod|fract|frexp|hypot|ilogb|ldexp|[lt]gamma(_r)?|mad|(max|min)(mag)?|modf|nan
	nextafter|remainder|remquo|abs(_diff)?|(add|sub|mad)_sat|r?hadd|clamp|c[lt]z|(mad|mul)(_hi|24)|rotate|upsample|popcount|degrees|radians|mix
	(smooth)?step|sign|signbit|cross|dot|(fast_)?(distance|length|normalize)|any|all|(bit)?select|shuffle2?
	is(equal|notequal|greater|greaterequal|less|lessequal|lessgreater|finite|inf|nan|normal|ordered|unordered)`), "|") + `)$`)

// harmlessPragma matches the pragmas that can neither rename a function nor change
// how a kernel is launched.
var harmlessPragma = regexp.MustCompile(`^"?\s*(OPENCL|(no)?unroll|once|pack|(push|pop)_macro|message|mark|(end)?region|STDC|(clang|GCC)\s+(loop|diagnostic|fp|unroll))\b`)

// A nameGraph says what each name of a program leads to.
type nameGraph struct {
	leads  map[string][][]token // the tokens of a function or a macro, in all its definitions
	macros map[string]bool
	common [][]token // what belongs to no one function
	// tangled says that brackets do not pair up as written, so that the text
	// cannot be cut into functions.
	tangled bool
	// declared has the names of functions; true once one has a body.
	declared map[string]bool
	verdicts map[string]bool // a memo of harmless
}

// IgnoresGroups returns a function that reports whether a kernel is sure not to
// notice how its range is split into work-groups, or into launches with offsets.
func (p Prepared) IgnoresGroups() func(kernel string) bool {
	never := func(string) bool { return false }
	flags, err1 := parseFlags(p.Flags)
	added, err2 := parseFlags(p.environment)
	// C++ calls functions that it does not name.
	if !p.Complete || p.unmodelled || err1 != nil || err2 != nil || strings.Contains(p.Flags+p.environment, "++") {
		return never
	}
	f := p.reading()
	g := &nameGraph{leads: map[string][][]token{}, macros: map[string]bool{}, declared: map[string]bool{}, verdicts: map[string]bool{}}
	for _, d := range slices.Concat(flags.defines, added.defines, added.written, f.directives) {
		if d.name == "define" {
			g.addMacro(d.args)
		} else if d.name == "pragma" && !harmlessPragma.MatchString(d.args) {
			return never
		}
	}
	g.addCode(f)
	return g.ignoresGroups
}

func (g *nameGraph) addMacro(definition string) {
	name := word(definition)
	body := tokensOf(definition[len(name):])
	if strings.HasPrefix(definition[len(name):], "(") {
		var params []string
		params, _, body = parameters(body)
		// A parameter stands for tokens that are counted where the macro is used.
		for i, t := range body {
			if slices.Contains(params, t.text) {
				body[i].text = "?"
			}
		}
	}
	var open brackets
	for _, t := range body {
		g.tangled = !open.step(t.text) || g.tangled
	}
	g.tangled = g.tangled || open != "" || mayPasteBrace(body)
	g.noteDefinitions(body)
	g.macros[name], g.leads[name] = true, append(g.leads[name], body)
}

// mayPasteBrace reports whether a "%" has no right operand, and so may be pasted
// into "<%" or "%>", which are braces.
func mayPasteBrace(tokens []token) bool {
	for i, t := range tokens {
		if t.text == "%" && (i+1 == len(tokens) || slices.Contains([]string{",", ")", "##"}, tokens[i+1].text)) {
			return true
		}
	}
	return false
}

// brackets are those that are open.
type brackets string

// step follows a token, and reports whether it pairs up.
func (b *brackets) step(text string) bool {
	switch bracketStep(text) {
	case 1:
		if len(*b) > maxBranches {
			return false
		}
		*b += brackets(text)
	case -1:
		i := strings.Index(")]}", text)
		rest, ok := strings.CutSuffix(string(*b), "([{"[i:i+1])
		*b = brackets(rest)
		return ok
	}
	return true
}

// addCode cuts the text into declarations and functions.
func (g *nameGraph) addCode(f *File) {
	all := make([]token, 0, len(f.text)/bytesPerToken)
	var pieces [][]token
	var open brackets
	var openAtIf []brackets
	start, next := 0, 0
	for _, d := range append(slices.Clip(f.directives), directive{start: len(f.text)}) {
		first := len(all)
		all, next = appendTokens(all, f.text[:d.start], next), d.end
		for i, t := range all[first:] {
			if g.tangled = !open.step(t.text) || g.tangled; open == "" && (t.text == ";" || t.text == "}") {
				pieces, start = append(pieces, all[start:first+i+1]), first+i+1
				// The function ends here only if the arm is taken.
				g.tangled = g.tangled || len(openAtIf) > 0 && openAtIf[len(openAtIf)-1] != ""
			}
		}
		if d.nesting() > 0 {
			openAtIf = append(openAtIf, open)
		} else if d.nesting() == 0 && !d.isElse() || len(openAtIf) == 0 {
			continue
		}
		g.tangled = g.tangled || openAtIf[len(openAtIf)-1] != open
		if len(all) > start && open == "" { // a function's head is then not plain
			all = append(all, token{text: gap})
		}
		if d.nesting() < 0 {
			openAtIf = openAtIf[:len(openAtIf)-1]
		}
	}
	g.tangled = g.tangled || mayPasteBrace(all)
	for _, piece := range append(pieces, all[start:]) {
		name, plain := g.function(piece)
		if plain {
			g.declared[name] = g.declared[name] || piece[len(piece)-1].text == "}"
			g.leads[name] = append(g.leads[name], piece)
		}
		if !plain || g.tangled {
			g.common = append(g.common, piece)
		}
	}
	for _, piece := range g.common {
		g.noteDefinitions(piece)
	}
}

// noteDefinitions finds the functions that a macro or an unusual declaration defines.
func (g *nameGraph) noteDefinitions(tokens []token) {
	var called []string // the word before each open parenthesis
	for i := 1; i < len(tokens)-1; i++ {
		switch last := len(called) - 1; {
		case tokens[i].text == "(":
			called = append(called, tokens[i-1].text)
		case tokens[i].text == ")" && last >= 0:
			if next := tokens[i+1].text; next == "{" {
				g.declared[called[last]] = true
			}
			called = called[:last]
		}
	}
}

// function returns the name of the function that a piece declares, if it is
// plainly written: words, the name, the parameters, and a body or a semicolon.
func (g *nameGraph) function(piece []token) (name string, ok bool) {
	p := &parser{tokens: piece}
	for p.attributes(); p.peek() != "("; p.attributes() {
		if name = p.peek(); name != "*" && !isIdentifier(name) || !g.isWords(name, 0) {
			return "", false
		}
		p.skip()
	}
	p.skip()
	p.attributes()
	// A driver's macro may lead to a name that starts with an underscore.
	ok = isIdentifier(name) && !g.macros[name] && name[0] != '_' && (p.peek() == "{" || p.peek() == ";")
	return name, ok
}

// isWords reports whether a name can only expand to words, stars and attributes,
// and so holds no declaration of its own.
func (g *nameGraph) isWords(name string, depth int) bool {
	if !g.macros[name] {
		return true
	}
	if known, ok := g.verdicts["words "+name]; ok || depth > MaxDepth {
		return known
	}
	g.verdicts["words "+name] = false // until it is known, should it lead to itself
	p := &parser{tokens: slices.Concat(g.leads[name]...)}
	for p.attributes(); len(p.tokens) > 0; p.attributes() {
		if w := p.skip()[0].text; w != "*" && w != "?" && !isIdentifier(w) || !g.isWords(w, depth+1) {
			return false
		}
	}
	g.verdicts["words "+name] = true
	return true
}

func (g *nameGraph) ignoresGroups(kernel string) bool {
	reached, pending := map[string]bool{}, slices.Concat(g.common, g.leads[kernel])
	var strangers []string // functions that are called, and that we do not know
	reach := func(name string) {
		if !reached[name] {
			reached[name], pending = true, append(pending, g.leads[name]...)
		}
	}
	for len(pending) > 0 {
		tokens := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for i, t := range tokens {
			if isIdentifier(t.text) {
				next := tokens[i+1 : min(i+3, len(tokens))]
				if g.tells(t.text, next) {
					return false
				}
				if len(next) > 0 && next[0].text == "(" && tokens[max(0, i-1)].text != "##" && !g.macros[t.text] && !g.declared[t.text] && !g.isHarmless(t.text) {
					strangers = append(strangers, t.text)
				}
			}
			reach(t.text)
		}
		if len(pending) == 0 && reached["##"] {
			for name := range g.leads {
				if canPaste(name, false, reached) {
					reach(name)
				}
			}
		}
	}
	// A driver's macro may have renamed the kernel, and then we have not seen it.
	if !reached[kernel] {
		strangers = append(strangers, kernel)
	}
	if !reached["##"] {
		return len(strangers) == 0
	}
	// A macro may have defined a function under a pasted name.
	return !pastesTelling(reached) && !slices.ContainsFunc(strangers, func(name string) bool { return !canPaste(name, false, reached) })
}

// pastesTelling reports whether "##" could make a name that tells out of pieces.
func pastesTelling(pieces map[string]bool) bool {
	for name := range tellingWords {
		if canPaste(name, false, pieces) {
			return true
		}
	}
	// Reserved names start with two underscores, or with one and a letter: _Z12get_local_idj.
	for piece := range pieces {
		if piece[0] == '_' && slices.ContainsFunc(reserved, func(start string) bool { return strings.HasPrefix(start, piece) || strings.HasPrefix(piece, start) }) &&
			!harmless.MatchString(piece) {
			return true
		}
	}
	return slices.ContainsFunc(telling, func(start string) bool { return canPaste(start, true, pieces) })
}

// reserved lists the starts of the names, with an underscore first, by which
// compilers and their libraries reach a work-item's place.
var reserved = strings.Fields("__ _Z _Pragma _cl_ _local_ _group_ _global_ _num_groups _work_dim _pocl")

// tells reports whether a name, which the tokens next follow, could let a kernel tell.
func (g *nameGraph) tells(name string, next []token) bool {
	startsName := func(start string) bool { return strings.HasPrefix(name, start) }
	switch hasBody, declared := g.declared[name]; {
	case name == "_Pragma":
		return len(next) < 2 || !harmlessPragma.MatchString(next[1].text)
	case declared && !hasBody, name[0] == '_' && slices.ContainsFunc(reserved, startsName):
		return !g.isHarmless(name)
	}
	// Beyond ASCII, one name has several spellings, and some letters count as spaces.
	return tellingWords[name] || slices.ContainsFunc(telling, startsName) || strings.ContainsFunc(name, func(r rune) bool { return r >= 0x80 || r == '\\' })
}

func (g *nameGraph) isHarmless(name string) bool {
	verdict, ok := g.verdicts[name]
	if !ok {
		verdict = harmless.MatchString(name)
		g.verdicts[name] = verdict
	}
	return verdict
}
