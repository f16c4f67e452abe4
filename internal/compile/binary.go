package compile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/progcache"
)

// DriverBinaries returns the driver's own binary for each device.
func (p *Program) DriverBinaries() ([][]byte, error) {
	p.binaryMu.Lock()
	defer p.binaryMu.Unlock()
	devices, err1 := api.InfoSlice[api.DeviceID](p.info(api.ProgramDevices))
	sizes, err2 := api.InfoSlice[int](p.info(api.ProgramBinarySizes))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	p.hasBinary = true
	var pin runtime.Pinner
	defer pin.Unpin()
	all, starts := make([][]byte, len(sizes)), make([]*byte, len(sizes))
	for i, size := range sizes {
		all[i] = make([]byte, size, size+1) // some drivers write through the pointer of an empty one
		starts[i] = unsafe.SliceData(all[i])
		pin.Pin(starts[i])
	}
	if _, err := p.info(api.ProgramBinaries)(bytesOf(starts)); err != nil {
		return nil, err
	}
	binaries := make([][]byte, len(p.target.Devices))
	for i, d := range p.target.Devices {
		at := slices.Index(devices, d.Handle)
		if len(all) == 1 {
			at = 0 // PoCL lists the parent of sub-devices in their place
		}
		if at < 0 || at >= len(all) || len(all[at]) == 0 {
			return nil, fmt.Errorf("%s gives no binary of this program: %w", d.Name, errors.ErrUnsupported)
		}
		binaries[i] = all[at]
	}
	return binaries, nil
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

func (p *Program) save() (*saved, error) {
	binaries, err := p.DriverBinaries()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	err = p.describe()
	return &saved{binaries: binaries, flags: p.flags, log: p.Log, kernels: p.kernels, probed: p.probed, unlinked: p.Unlinked}, err
}

func (p *Program) restore(s *saved) { p.kernels, p.described, p.probed = s.kernels, true, s.probed }

func (p *Program) fromBinaries(binaries [][]byte) (err error) {
	t := &p.target
	p.Handle, err = t.Driver.CreateProgramWithBinary(t.Context, t.handles(), binaries, make([]int32, len(binaries)))
	if err == nil && !p.Unlinked {
		err = p.build()
	}
	if err != nil {
		return p.finish("", err)
	}
	return nil
}

// binaryKey keeps one platform's binaries from another's driver.
func (t *Target) binaryKey() progcache.Key { return progcache.NewKey(t.Platform) }

// Binary returns the program for [FromBinary]: the driver's binaries, with all
// that is known of the kernels, and a checksum.
func (p *Program) Binary() ([]byte, error) {
	if !p.Unlinked {
		if _, err := p.Kernels(); err != nil {
			return nil, err
		}
	}
	s, err := p.save()
	if err != nil {
		return nil, err
	}
	return progcache.Seal(p.target.binaryKey(), progcache.Encode(s.visit)), nil
}

// FromBinary loads the result of [Program.Binary], or a driver's own binary.
func FromBinary(t Target, data []byte, flags string) (*Program, error) {
	p, s := &Program{target: t, flags: flags}, saved{binaries: [][]byte{data}}
	if len(data) == 0 {
		return nil, clerrors.Invalidf("the binary is empty")
	}
	if progcache.Sealed(data) {
		payload, err := progcache.Unseal(t.binaryKey(), data)
		if s = (saved{}); err == nil {
			err = progcache.Decode(payload, s.visit)
		}
		if err != nil {
			return nil, clerrors.Invalidf("%s cannot load the binary: %w; build the program from source", t.Platform, err)
		}
		p.restore(&s)
		p.Log, p.Unlinked, p.flags = s.log, s.unlinked, strings.TrimSpace(strings.TrimSpace(s.flags)+" "+flags)
	}
	if len(s.binaries) == 1 {
		s.binaries = slices.Repeat(s.binaries, len(t.Devices))
	}
	if len(s.binaries) != len(t.Devices) {
		return nil, clerrors.Invalidf("the binary is for %d devices, and the build is for %d; use ForDevices", len(s.binaries), len(t.Devices))
	}
	return p, p.fromBinaries(s.binaries)
}

// FromSPIRV builds a module. create is the driver's call that takes one.
func FromSPIRV(t Target, module []byte, flags string, create func(api.Context, []byte) (api.Program, error)) (p *Program, err error) {
	if err := checkSPIRV(module); err != nil {
		return nil, clerrors.Invalidf("the module is not SPIR-V: %w", err)
	}
	p = &Program{target: t, flags: flags}
	if p.Handle, err = create(t.Context, module); err == nil {
		err = p.build()
	}
	return p, p.finish("", err)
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
