package compile

import (
	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/progcache"
)

// A saved program is the payload of a cache entry, and of [Program.Binary]. It has
// the kernels and the log, which drivers do not keep in a binary.
type saved struct {
	binaries         [][]byte // one for each device; none in an entry that counts builds
	flags, log       string
	kernels          []Kernel
	probed, unlinked bool
	builds           int
}

// visit states the format. Users keep binaries, so a new field goes at the end.
func (s *saved) visit(c *progcache.Codec) {
	progcache.Slice(c, &s.binaries, progcache.Bytes)
	progcache.String(c, &s.flags)
	progcache.String(c, &s.log)
	progcache.Bool(c, &s.probed)
	progcache.Bool(c, &s.unlinked)
	progcache.Slice(c, &s.kernels, func(c *progcache.Codec, k *Kernel) {
		progcache.String(c, &k.Name)
		progcache.Slice(c, &k.Params, visitParam)
	})
	if !c.More() { // format 1 ends here
		s.upgrade()
		return
	}
	progcache.Int(c, &s.builds)
	for i := range s.kernels {
		k := &s.kernels[i]
		progcache.Bool(c, &k.IgnoresGroups)
		progcache.Bool(c, &k.unread)
		for j := range k.Params {
			p := &k.Params[j]
			progcache.Bool(c, &p.starred)
			progcache.String(c, &p.Image)
			if p.Layout != nil {
				visitParts(c, p.Layout, 0)
			}
		}
	}
}

func visitParam(c *progcache.Codec, p *Param) {
	progcache.String(c, &p.Name)
	progcache.Int(c, &p.Kind)
	progcache.String(c, &p.Type)
	visitLayout(c, &p.Layout)
	progcache.Bool(c, &p.ReadOnly)
	progcache.Bool(c, &p.Constant)
}

// visitLayout codes a layout less its parts. One that is nil has the size 0.
func visitLayout(c *progcache.Codec, l **ctype.Layout) {
	var builtin string
	var size int
	if *l != nil {
		builtin, size = (*l).Builtin.String(), (*l).Size
	}
	progcache.String(c, &builtin)
	if progcache.Int(c, &size); *l == nil && size > 0 {
		b, _ := ctype.ParseBuiltin(builtin)
		*l = &ctype.Layout{Size: size, Builtin: b}
	}
}

func visitParts(c *progcache.Codec, l *ctype.Layout, depth int) {
	if depth > maxParts {
		return
	}
	if visitLayout(c, &l.Elem); l.Elem != nil {
		visitParts(c, l.Elem, depth+1)
	}
	progcache.Slice(c, &l.Fields, func(c *progcache.Codec, f *ctype.Field) {
		progcache.String(c, &f.Name)
		progcache.Int(c, &f.Offset)
		progcache.Bool(c, &f.Overlaid)
		if visitLayout(c, &f.Layout); f.Layout == nil {
			f.Layout = new(ctype.Layout)
		} else {
			visitParts(c, f.Layout, depth+1)
		}
	})
}

// upgrade reads what it can from the types' names in format 1, which has those of
// arrays as the driver spelled them.
func (s *saved) upgrade() {
	for _, k := range s.kernels {
		for i := range k.Params {
			if p := &k.Params[i]; p.Layout == nil {
				p.setType(p.Type)
			}
		}
	}
}
