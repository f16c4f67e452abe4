package source

import (
	"regexp"
	"strings"
)

// A truth is an answer that may depend on the device.
type truth int

const (
	no truth = iota
	maybe
	yes
)

func (t truth) not() truth { return yes - t }

// A macro is what is known of a name that the source or the options touched.
type macro struct {
	defined truth
	text    string // the definition after the name: any parameters, then the body
}

// A branch is an open conditional.
type branch struct {
	reached truth    // whether its current arm is compiled
	outer   truth    // whether the conditional itself is
	arm     truth    // whether the current arm is chosen, once the conditional is reached
	taken   truth    // whether any arm so far is
	mark    int      // the trail's length when the arm began
	changed []string // macros that earlier arms may have changed
	edits   int      // the inliner's count of edits at the #if
}

// A state follows conditionals and macros as far as they are the same on
// every device. What an uncertain arm defines holds to the end of that arm,
// and is unknown after the #endif.
type state struct {
	macros   map[string]macro
	guards   map[string]bool // the macros that guard whole files
	doubted  map[string]bool // the guards of files that an uncertain arm included
	trail    []change
	recent   []string // the macros changed since the last forget
	branches []branch
	blind    bool // the driver has read a file that we have not

	pushed    map[string][]macro // by #pragma push_macro
	volatile  map[string]bool    // macros that a pop_macro may restore unseen; "" stands for all
	assumed   map[string]bool    // names that the driver is taken not to define
	noGuesses bool
}

func newState() state {
	return state{
		macros: map[string]macro{}, guards: map[string]bool{}, doubted: map[string]bool{},
		pushed: map[string][]macro{}, volatile: map[string]bool{}, assumed: map[string]bool{},
	}
}

func (s *state) trusts(name string) bool {
	return len(s.volatile) == 0 || !s.volatile[name] && !s.volatile[""]
}

// assume reports whether a name that nothing has touched can be taken for no macro.
func (s *state) assume(name string) bool {
	if s.blind || s.noGuesses || isDrivers(name) {
		return false
	}
	s.assumed[name] = true
	return true
}

var stackPragma = regexp.MustCompile(`\b(?:push|pop)_macro\b(?:\s*\(\s*\\?"([^"\\]+))?`)

// pushOrPop applies a #pragma push_macro or pop_macro.
func (s *state) pushOrPop(d directive) {
	name := stackPragma.FindStringSubmatch(d.args)[1]
	m, touched := s.macros[name]
	switch stack := s.pushed[name]; {
	case s.reached() == no:
	case s.reached() == maybe || name == "" || s.blind:
		s.volatile[name] = true
	case d.isPragma("push_macro") && !touched:
		s.pushed[name] = append(stack, macro{defined: maybe})
	case d.isPragma("push_macro"):
		s.pushed[name] = append(stack, m)
	case len(stack) > 0:
		s.set(name, stack[len(stack)-1])
		s.pushed[name] = stack[:len(stack)-1]
	}
}

// distrust gives up on the macros that text may push or pop through _Pragma.
func (s *state) distrust(text string) {
	if strings.Contains(text, "_macro") {
		for _, match := range stackPragma.FindAllStringSubmatch(text, -1) {
			s.volatile[match[1]] = true
		}
	}
}

// A change is what it takes to undo one #define or #undef.
type change struct {
	name string
	old  macro
	had  bool
}

func (s *state) reached() truth {
	if len(s.branches) == 0 {
		return yes
	}
	return s.branches[len(s.branches)-1].reached
}

func (s *state) set(name string, m macro) {
	if s.reached() == maybe {
		old, had := s.macros[name]
		s.trail = append(s.trail, change{name, old, had})
	}
	s.macros[name], s.recent = m, append(s.recent, name)
}

// define applies a #define or an #undef.
func (s *state) define(d directive) {
	switch name := word(d.args); {
	case s.reached() == no:
	case d.name == "define":
		s.set(name, macro{yes, d.args[len(name):]})
	default:
		s.set(name, macro{defined: no})
	}
}

// forget drops all that is known, except that guarded files stay included.
func (s *state) forget() {
	s.blind = true
	for _, name := range s.recent {
		if !s.guards[name] {
			s.set(name, macro{defined: maybe})
		}
	}
	s.recent = nil
}

// open enters a conditional whose first condition is cond.
func (s *state) open(cond truth, edits int) {
	outer := s.reached()
	s.branches = append(s.branches, branch{reached: min(outer, cond), outer: outer, arm: cond, taken: cond, mark: len(s.trail), edits: edits})
}

// leaveArm undoes what an uncertain arm did.
func (s *state) leaveArm() *branch {
	b := &s.branches[len(s.branches)-1]
	for b.arm == maybe && len(s.trail) > b.mark {
		c := s.trail[len(s.trail)-1]
		s.trail, s.recent = s.trail[:len(s.trail)-1], append(s.recent, c.name)
		if s.macros[c.name] = c.old; !c.had {
			delete(s.macros, c.name)
		}
		if !c.had && s.guards[c.name] {
			s.doubted[c.name] = true
		} else {
			b.changed = append(b.changed, c.name)
		}
	}
	return b
}

// enterArm follows leaveArm at an #elif or #else.
func (s *state) enterArm(b *branch, cond truth) {
	b.arm = min(b.taken.not(), cond)
	b.taken = max(b.taken, cond)
	b.reached, b.mark = min(b.outer, b.arm), len(s.trail)
}

// close follows leaveArm at the #endif.
func (s *state) close(b *branch) {
	changed := b.changed
	s.branches = s.branches[:len(s.branches)-1]
	for _, name := range changed {
		if m, ok := s.macros[name]; !ok || m.defined != maybe {
			s.set(name, macro{defined: maybe})
		}
	}
}

// condition judges the i-th directive of f, which starts an arm.
func (s *state) condition(f *File, i int) truth {
	d := f.directives[i]
	name, negated := d.tests()
	if name == "" {
		switch {
		case d.name == "else" || d.args == "1":
			return yes
		case d.args == "0":
			return no
		}
		return maybe
	}
	m, touched := s.macros[name]
	switch {
	case !s.trusts(name):
		return maybe
	case !touched && negated && name == f.guard:
		s.assume(name)
		return yes
	case !touched && negated && !s.doubted[name] && setsOwnMacro(name, f.directives[i+1:]) && s.assume(name):
		return yes
	case !touched:
		return maybe // each driver predefines its own set of names
	case negated:
		return m.defined.not()
	}
	return m.defined
}

// setsOwnMacro reports whether what follows an "#ifndef name" defines name as a
// mere flag or as a header's name, which marks it as the program's own. A
// fallback for a driver's macro, such as M_PI, has a value.
func setsOwnMacro(name string, following []directive) bool {
	if len(following) == 0 || following[0].name != "define" || word(following[0].args) != name {
		return false
	}
	body := strings.TrimSpace(following[0].args[len(name):])
	_, _, isHeader := headerName(body)
	return body == "" || isHeader
}

// isDrivers reports whether name looks like a macro that a driver predefines.
func isDrivers(name string) bool {
	for _, prefix := range [...]string{"__", "cl_", "CL_", "FP_"} {
		if strings.HasPrefix(name, prefix) {
			return !strings.HasPrefix(name, "__declared_") // the guard of a declared struct
		}
	}
	return false
}
