package compile

import (
	"errors"
	"os"
	"strings"
	"sync"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/quirk"
	"github.com/opencl/opencl/internal/source"
)

// A Source is a program to build.
type Source struct {
	// Prepare returns the text. It is called again, with noGuesses set, if the
	// compiler finds a guess in it wrong: see [source.Guess].
	Prepare  func(noGuesses bool) (source.Prepared, error)
	Structs  map[string]*ctype.Layout // those that were declared from Go types
	Unlinked bool                     // compile it, and do not link
	Cache    *Cache                   // nil for none
}

// ArgInfoFlag makes a driver keep the kernels' signatures.
const ArgInfoFlag = "-cl-kernel-arg-info"

// Environment returns the options that drivers may add to a build by themselves.
func Environment() string {
	var options []string
	for _, name := range quirk.OptionVariables {
		if value := os.Getenv(name); value != "" {
			options = append(options, value)
		}
	}
	return strings.Join(options, " ")
}

// A unit is one source of a program.
type unit struct {
	source.Prepared
	compiled     string                      // the text that is built
	declarations func() *source.Declarations // read at first need
	confirmed    map[typeName]meaning        // by the unit's own build
}

func newUnit(prepared source.Prepared) *unit {
	return &unit{Prepared: prepared, compiled: prepared.Text, declarations: sync.OnceValue(func() *source.Declarations { return prepared.Declarations(nil) })}
}

// FromSource builds a program, or takes it from the cache.
func FromSource(t Target, s Source) (*Program, error) {
	prepared, err := s.Prepare(false)
	if err != nil {
		return nil, err
	}
	p := newProgram(t, prepared, s.Unlinked)
	if s.Cache != nil && prepared.Complete && !s.Unlinked {
		if p.entry = s.Cache.entryOf(p); p.entry.load(p) {
			return p, nil
		}
	}
	p.spellOutOpaque()
	guesses, confirmation := p.units[0].guesses(s.Structs)
	if err = p.compile(confirmation); blames(err, wrongType) {
		guesses, err = nil, p.compile("")
	}
	if blames(err, source.Guess) {
		if prepared, err = s.Prepare(true); err == nil {
			p, guesses = newProgram(t, prepared, s.Unlinked), nil
			p.spellOutOpaque()
			err = p.compile("")
		}
	}
	if blames(err, quirk.ArgInfoRefusal) { // then signatures are read from the source, as on OpenCL 1.1
		p.flags = strings.TrimSpace(strings.Replace(" "+p.flags, " "+ArgInfoFlag, "", 1))
		p.target.ArgInfo, p.entry, guesses = false, nil, nil
		err = p.compile("")
	}
	if err != nil {
		return nil, err
	}
	p.units[0].confirmed = guesses
	if err := p.requireLinked(); err != nil {
		return nil, err
	}
	if p.entry != nil {
		p.entry.store(p)
	}
	return p, nil
}

func newProgram(t Target, prepared source.Prepared, unlinked bool) *Program {
	return &Program{target: t, Text: prepared.Text, Unlinked: unlinked, flags: prepared.Flags, units: []*unit{newUnit(prepared)}}
}

// spellOutOpaque takes typedefs of samplers and images out of the kernels'
// parameters, for a driver that would not know them.
func (p *Program) spellOutOpaque() {
	u, quirks := p.units[0], p.target.quirks()
	if !quirks.MisreadsOpaqueTypedefs() && !quirks.RefusesImageTypedefs() || !strings.Contains(u.Text, "typedef") || !u.declarations().RenamesOpaque {
		return
	}
	u.compiled = u.SpellOutOpaque(p.prober(u, 0).declarations(true))
}

// compile builds the program's text, with a tail after it.
func (p *Program) compile(tail string) (err error) {
	t := &p.target
	text := p.units[0].Assumptions + p.units[0].compiled + tail + "\n" // drivers refuse a source of no bytes
	p.Handle, err = t.Driver.CreateProgramWithSource(t.Context, []string{text})
	switch {
	case err != nil:
	case p.Unlinked:
		if err = p.checkFlags(); err == nil {
			err = t.Driver.CompileProgram(p.Handle, t.handles(), p.flags, nil, nil, nil)
		}
	default:
		err = p.build()
	}
	return p.finish(text, err)
}

// blames reports whether err is a failed build whose log has the marker.
func blames(err error, marker string) bool {
	var failure *clerrors.BuildError
	return errors.As(err, &failure) && strings.Contains(failure.Log, marker)
}
