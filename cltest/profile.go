package cltest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// A Platform describes a platform and its devices. Start from a profile, such
// as [Default], and change what the test is about. [New] takes a copy.
type Platform struct {
	Name, Vendor string
	Devices      []Device

	// Version is the OpenCL version of the platform and its devices, "3.0" if
	// empty. Newer calls give an error that matches [errors.ErrUnsupported].
	Version string

	// NoBinaryArgInfo leaves a program made from a binary without argument
	// information, as NVIDIA's and Intel's drivers do.
	NoBinaryArgInfo bool

	// RejectsBinaries makes the driver refuse even its own binaries.
	RejectsBinaries bool

	// OpaqueBinaryArgInfo makes up the argument information of a program made
	// from a binary, as Intel's GPU driver does. Names are "arg0" and so on. A
	// pointer has the type "__opaque_ptr;8" and an access qualifier, and an int
	// has the type "__opaque;4".
	OpaqueBinaryArgInfo bool

	// EmptyArgInfo makes clGetKernelArgInfo succeed where there is no
	// information, with an empty name and an empty type name. The qualifiers
	// are right. AMD's driver never answers that the information is missing.
	EmptyArgInfo bool

	// StrictOptionSpaces makes a build refuse options that are set apart by
	// anything but one space, as on macOS.
	StrictOptionSpaces bool

	// BuildFailure is the code of a clBuildProgram whose source does not
	// compile, if it is not CL_BUILD_PROGRAM_FAILURE. The build's status and log
	// are as usual. AMD's driver gives CL_INVALID_OPERATION when the build fails
	// for two devices, and Adreno's CL_OUT_OF_HOST_MEMORY when its compiler gives up.
	BuildFailure clerrors.Code

	// BrokenKernels names kernels that build, and that clCreateKernel then
	// refuses with CL_INVALID_KERNEL. Apple silicon does that to a kernel that
	// needs more than the GPU has. The rest of the program works.
	BrokenKernels []string

	// FillNeedsEvent makes clEnqueueFillBuffer write garbage unless the caller
	// asks for its event, as on macOS.
	FillNeedsEvent bool

	// DefersWrites makes a blocking write return as soon as it has copied the
	// data, which OpenCL 1.x allows. The write happens when something waits for
	// it, or else 20 ms later. Until then other queues see the old contents.
	DefersWrites bool

	// ProfilesInTicks counts profiling times in ticks of 125/3 ns, as Apple
	// silicon does, and not in nanoseconds.
	ProfilesInTicks bool

	// RejectsUserEvents makes clCreateUserEvent fail, and [Driver.Check] report
	// the call. It shows that a program does without user events.
	RejectsUserEvents bool
}

// A Device describes a device. A number left at zero takes the value in
// parentheses. [New] takes a copy.
type Device struct {
	Name       string
	Type       api.DeviceType // (a GPU)
	Extensions []string       // "cl_khr_fp64" gives it doubles

	// Version is the device's OpenCL version, if it is older than the
	// platform's. Its queues refuse newer commands with CL_INVALID_OPERATION.
	Version string

	// DriverVersion is "1.0" if empty. A driver refuses the binaries of any other.
	DriverVersion string

	ComputeUnits     int   // (8)
	MaxWorkGroupSize int   // (256)
	LocalMemory      int   // in bytes (32 KiB)
	Memory           int64 // in bytes (1 GiB); allocations beyond it fail

	// LazyAllocation makes a buffer take its memory at first use, so that
	// running out fails the command and not the creation, as on NVIDIA.
	LazyAllocation bool

	UnifiedMemory bool // true for a CPU or an integrated GPU
	Images        bool
	OutOfOrder    bool
	Pipes         bool
	SubDevices    bool
	SVM           api.DeviceSVMCapabilities

	// GLContext is the one OpenGL context, or CGL share group, that the device
	// can share with. Zero means none.
	GLContext uintptr

	// Info adds or replaces answers to clGetDeviceInfo. A value is a string, a
	// bool, an int for a size_t, a sized number, or a slice or struct of
	// numbers. A nil value makes the query fail.
	Info map[api.DeviceInfo]any
}

func (d Device) withDefaults() Device {
	d.Type = cmp.Or(d.Type, api.DeviceTypeGPU)
	d.DriverVersion = cmp.Or(d.DriverVersion, "1.0")
	d.ComputeUnits = cmp.Or(d.ComputeUnits, 8)
	d.MaxWorkGroupSize = cmp.Or(d.MaxWorkGroupSize, 256)
	d.LocalMemory = cmp.Or(d.LocalMemory, 32<<10)
	d.Memory = cmp.Or(d.Memory, 1<<30)
	d.Extensions, d.Info = slices.Clone(d.Extensions), maps.Clone(d.Info)
	if d.GLContext != 0 && !slices.Contains(d.Extensions, appleGLSharing) {
		d.Extensions = append(d.Extensions, "cl_khr_gl_sharing")
	}
	return d
}

const (
	fp64           = "cl_khr_fp64"
	appleGLSharing = "cl_APPLE_gl_sharing"
)

// Default is an OpenCL 3.0 platform with one integrated GPU that has every
// feature but OpenGL sharing.
func Default() Platform {
	return Platform{Name: "cltest", Vendor: "cltest", Devices: []Device{{
		Name:          "Fake GPU",
		Extensions:    []string{fp64},
		UnifiedMemory: true,
		Images:        true,
		OutOfOrder:    true,
		Pipes:         true,
		SubDevices:    true,
		SVM:           api.DeviceSVMCoarseGrainBuffer | api.DeviceSVMFineGrainBuffer,
	}}}
}

// Apple is the OpenCL 1.2 platform of macOS on Apple silicon: a CPU, listed
// before a GPU of the same name that has no doubles. Neither has out-of-order
// queues. Set BrokenKernels to make one kernel of a program fail.
func Apple() Platform {
	return Platform{
		Name: "Apple", Vendor: "Apple", Version: "1.2",
		FillNeedsEvent: true, DefersWrites: true, ProfilesInTicks: true,
		Devices: []Device{
			{Name: "Apple M1", Type: api.DeviceTypeCPU, UnifiedMemory: true, Images: true, Extensions: []string{appleGLSharing, fp64}},
			{Name: "Apple M1", Type: api.DeviceTypeGPU, UnifiedMemory: true, Images: true, Extensions: []string{appleGLSharing}},
		},
		StrictOptionSpaces: true,
	}
}

// IntelGPU is an OpenCL 3.0 platform with one of Intel's integrated GPUs. It
// has no doubles, and makes up argument information for binaries.
func IntelGPU() Platform {
	return Platform{Name: "Intel(R) OpenCL Graphics", Vendor: "Intel(R) Corporation", OpaqueBinaryArgInfo: true, Devices: []Device{{
		Name:             "Intel(R) Iris(R) Xe Graphics",
		ComputeUnits:     96,
		MaxWorkGroupSize: 512,
		LocalMemory:      64 << 10,
		UnifiedMemory:    true,
		Images:           true,
		OutOfOrder:       true,
		SVM:              api.DeviceSVMCoarseGrainBuffer,
		Info:             map[api.DeviceInfo]any{api.DeviceVendorID: uint32(0x8086)},
	}}}
}

// TwinAMD is an OpenCL 2.1 platform with two identical discrete cards, which
// have OpenCL 2.0 and no out-of-order queues.
func TwinAMD() Platform {
	card := Device{
		Name:         "gfx1030",
		Version:      "2.0",
		Extensions:   []string{fp64},
		ComputeUnits: 36,
		LocalMemory:  64 << 10,
		Images:       true,
		SVM:          api.DeviceSVMCoarseGrainBuffer | api.DeviceSVMFineGrainBuffer,
		Info:         map[api.DeviceInfo]any{api.DeviceVendorID: uint32(0x1002)},
	}
	return Platform{
		Name: "AMD Accelerated Parallel Processing", Vendor: "Advanced Micro Devices, Inc.", Version: "2.1",
		EmptyArgInfo: true, BuildFailure: clerrors.InvalidOperation, Devices: []Device{card, card},
	}
}

// TwinNVIDIA is an OpenCL 3.0 platform with two identical discrete cards. They
// allocate at first use, and their binaries carry no argument information.
func TwinNVIDIA() Platform {
	card := func(bus uint32) Device {
		return Device{
			Name:             "NVIDIA GeForce GTX 1080",
			Extensions:       []string{fp64, "cl_khr_pci_bus_info", "cl_nv_device_attribute_query"},
			DriverVersion:    "580.65.06",
			ComputeUnits:     20,
			MaxWorkGroupSize: 1024,
			LocalMemory:      48 << 10,
			LazyAllocation:   true,
			Images:           true,
			OutOfOrder:       true,
			SVM:              api.DeviceSVMCoarseGrainBuffer,
			Info: map[api.DeviceInfo]any{
				api.DeviceVendorID:                 uint32(0x10de),
				api.DeviceComputeCapabilityMajorNV: uint32(6),
				api.DeviceComputeCapabilityMinorNV: uint32(1),
				api.DeviceRegistersPerBlockNV:      uint32(65536),
				api.DeviceWarpSizeNV:               uint32(32),
				api.DeviceGPUOverlapNV:             true,
				api.DeviceKernelExecTimeoutNV:      false,
				api.DeviceIntegratedMemoryNV:       false,
				api.DevicePCIBusInfoKHRInfo:        []uint32{0, bus, 0, 0},
			},
		}
	}
	return Platform{Name: "NVIDIA CUDA", Vendor: "NVIDIA Corporation", NoBinaryArgInfo: true, Devices: []Device{card(1), card(2)}}
}

// OpenCL11 is an OpenCL 1.1 platform with one discrete GPU. It has no fill, no
// marker or barrier with a wait list and no argument information, and makes
// images by clCreateImage2D and clCreateImage3D only.
func OpenCL11() Platform {
	return Platform{Name: "cltest 1.1", Vendor: "cltest", Version: "1.1", DefersWrites: true, Devices: []Device{
		{Name: "Old GPU", Images: true, OutOfOrder: true},
	}}
}
