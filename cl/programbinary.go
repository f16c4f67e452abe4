package cl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/progcache"
)

// A savedProgram is the payload of a cache entry, and of [Program.Binary]. It has
// the signatures and the log, which drivers do not keep in a binary.
type savedProgram struct {
	binaries         [][]byte // one for each device
	flags, log       string
	kernels          []Signature
	probed, unlinked bool
}

func (s *savedProgram) visit(c *progcache.Codec) {
	progcache.Slice(c, &s.binaries, progcache.Bytes)
	progcache.String(c, &s.flags)
	progcache.String(c, &s.log)
	progcache.Bool(c, &s.probed)
	progcache.Bool(c, &s.unlinked)
	progcache.Slice(c, &s.kernels, func(c *progcache.Codec, k *Signature) {
		progcache.String(c, &k.Name)
		progcache.Slice(c, &k.Params, func(c *progcache.Codec, p *Param) {
			progcache.String(c, &p.Name)
			progcache.Int(c, &p.Kind)
			progcache.String(c, &p.Type)
			progcache.String(c, &p.Builtin)
			progcache.Int(c, &p.Size)
			progcache.Bool(c, &p.ReadOnly)
			progcache.Bool(c, &p.Constant)
		})
	})
}

// save returns the program as a payload.
func (p *program) save() (_ []byte, err error) {
	s := savedProgram{flags: p.source.Flags, log: p.log, unlinked: p.unlinked}
	if s.binaries, err = p.binaries(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.describe(); err != nil {
		return nil, err
	}
	s.kernels, s.probed = p.kernels, p.probed
	return progcache.Encode(s.visit), nil
}

// restore takes all but the binaries from s.
func (p *program) restore(s *savedProgram) {
	p.log, p.kernels, p.described, p.probed = s.log, s.kernels, true, s.probed
}

var oldPoCL = regexp.MustCompile(`(?i)\bpocl [0-6]\.`)

// binaryUpsetsKernels reports whether asking for the binary could abort the
// process. PoCL 3 compiles each kernel again at the first request, and confuses
// the result with a running kernel that has the same required work-group size.
func (p *program) binaryUpsetsKernels() bool {
	return !p.hasBinary.Load() && !p.cached && oldPoCL.MatchString(p.devices[0].platform.details.VersionText) &&
		(p.source.Text == "" || strings.Contains(p.source.Text+p.source.Flags, "reqd_work_group_size"))
}

// settle makes it safe for the user to ask for the binary.
func (p *program) settle() {
	if p.binaryUpsetsKernels() && p.ctx.gates.Load() == 0 {
		for _, q := range p.ctx.allQueues() {
			q.drain()
		}
	}
}

// binaries returns the driver's binary for each of the program's devices.
func (p *program) binaries() ([][]byte, error) {
	p.binaryMu.Lock()
	defer p.binaryMu.Unlock()
	query := func(name api.ProgramInfo) func([]byte) (int, error) {
		return func(out []byte) (int, error) { return p.ctx.drv.GetProgramInfo(p.handle, name, out) }
	}
	devices, err1 := api.InfoSlice[api.DeviceID](query(api.ProgramDevices))
	sizes, err2 := api.InfoSlice[int](query(api.ProgramBinarySizes))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	p.hasBinary.Store(true)
	var pin runtime.Pinner
	defer pin.Unpin()
	all, starts := make([][]byte, len(sizes)), make([]unsafe.Pointer, len(sizes))
	for i, size := range sizes {
		all[i] = make([]byte, size, size+1) // some drivers write through the pointer of an empty one
		starts[i] = startOf(all[i])
		pin.Pin(starts[i])
	}
	if _, err := query(api.ProgramBinaries)(unsafe.Slice((*byte)(startOf(starts)), len(starts)*handleSize)); err != nil {
		return nil, err
	}
	binaries := make([][]byte, len(p.devices))
	for i, d := range p.devices {
		at := slices.Index(devices, d.handle)
		if len(all) == 1 {
			at = 0 // PoCL lists the parent of sub-devices in their place
		}
		if at < 0 || at >= len(all) || len(all[at]) == 0 {
			return nil, d.unsupported("a binary of this program")
		}
		binaries[i] = all[at]
	}
	return binaries, nil
}

func (p *program) fromBinaries(binaries [][]byte) (_ api.Program, err error) {
	p.handle, err = p.ctx.drv.CreateProgramWithBinary(p.ctx.handle, deviceHandles(p.devices), binaries, make([]int32, len(binaries)))
	if err == nil && !p.unlinked {
		err = p.build()
	}
	return p.handle, err
}

// binaryKey keeps one platform's binaries from another's driver.
func (p *program) binaryKey() progcache.Key { return progcache.NewKey(p.devices[0].platform.Name()) }

// Binary returns the program for [Context.BuildBinary]: the driver's binaries,
// with the kernels' signatures and a checksum.
func (p *Program) Binary() ([]byte, error) {
	return using(p, func(inner *program) ([]byte, error) {
		if !inner.unlinked {
			if _, err := inner.signatures(p.ctx, ""); err != nil {
				return nil, err
			}
		}
		inner.settle()
		payload, err := inner.save()
		if err != nil {
			return nil, err
		}
		return progcache.Seal(inner.binaryKey(), payload), nil
	})
}

// DriverBinary returns the driver's own binary for one device, such as PTX, for
// other tools to read.
func (p *Program) DriverBinary(d *Device) ([]byte, error) {
	return using(p, func(inner *program) ([]byte, error) {
		d, err := inner.ctx.own(d)
		if err != nil {
			return nil, err
		}
		i := slices.Index(inner.devices, d)
		if i < 0 {
			return nil, invalidf("the program was not built for %s", d.Name())
		}
		inner.settle()
		binaries, err := inner.binaries()
		if err != nil {
			return nil, err
		}
		return binaries[i], nil
	})
}

// BuildBinary makes a program of the result of [Program.Binary], which it checks
// for damage. It also takes a driver's own binary. That cannot be checked, and
// may have no signatures; some drivers crash on one that is cut short.
func (c *Context) BuildBinary(data []byte, opts ...BuildOption) (*Program, error) {
	return c.buildWithoutSource("BuildBinary", opts, func(p *program) (*Program, error) {
		s := savedProgram{binaries: [][]byte{data}}
		if len(data) == 0 {
			return nil, invalidf("the binary is empty")
		}
		if progcache.Sealed(data) {
			payload, err := progcache.Unseal(p.binaryKey(), data)
			if err == nil {
				s = savedProgram{}
				err = progcache.Decode(payload, s.visit)
			}
			if err != nil {
				return nil, invalidf("%s cannot load the binary: %w; build the program from source", p.devices[0].platform.Name(), err)
			}
			p.restore(&s)
			p.unlinked, p.source.Flags = s.unlinked, s.flags+" "+p.source.Flags
		}
		if len(s.binaries) == 1 {
			s.binaries = slices.Repeat(s.binaries, len(p.devices))
		}
		if len(s.binaries) != len(p.devices) {
			return nil, invalidf("the binary is for %d devices, and the build is for %d; use ForDevices", len(s.binaries), len(p.devices))
		}
		return c.adoptProgram(p, func() (api.Program, error) { return p.fromBinaries(s.binaries) })
	})
}

// BuildSPIRV makes a program of a SPIR-V module. Its kernels may have no
// signatures, and then take only arguments of sized types.
func (c *Context) BuildSPIRV(module []byte, opts ...BuildOption) (*Program, error) {
	return c.buildWithoutSource("BuildSPIRV", opts, func(p *program) (*Program, error) {
		for _, d := range p.devices {
			if !strings.Contains(d.Info().IL, "SPIR-V") {
				return nil, d.unsupported("SPIR-V")
			}
		}
		if err := checkSPIRV(module); err != nil {
			return nil, invalidf("the module is not SPIR-V: %w", err)
		}
		create := c.drv.CreateProgramWithIL
		if !c.version.AtLeast(2, 1) {
			create = c.drv.CreateProgramWithILKHR
		}
		return c.adoptProgram(p, func() (_ api.Program, err error) {
			if p.handle, err = create(c.handle, module); errors.Is(err, errors.ErrUnsupported) {
				return 0, p.devices[0].unsupported("SPIR-V")
			} else if err != nil {
				return 0, err
			}
			if err = p.build(); err == nil {
				p.readLog()
			}
			return p.handle, err
		})
	})
}

// checkSPIRV catches the wrong file and half of the right one, on which drivers abort.
func checkSPIRV(module []byte) error {
	const magic, headerSize, opFunctionEnd = 0x07230203, 20, 56
	if len(module) < headerSize || binary.NativeEndian.Uint32(module) != magic {
		return fmt.Errorf("it does not start with the number %#x", magic)
	}
	rest, last := module[headerSize:], uint32(0)
	for len(rest) >= 4 {
		last = binary.NativeEndian.Uint32(rest)
		size := 4 * int(last>>16)
		if size == 0 || size > len(rest) {
			break
		}
		rest = rest[size:]
	}
	if len(rest) > 0 || last&0xffff != opFunctionEnd {
		return errors.New("it is cut short")
	}
	return nil
}
