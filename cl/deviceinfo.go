package cl

import (
	"reflect"
	"slices"

	"github.com/opencl/opencl/api"
)

// DeviceInfo describes a device; [Query] reads what it leaves out. Sizes of
// memory are in bytes. A field that the driver did not answer is zero, and is
// named in Gaps.
type DeviceInfo struct {
	Name          string     `json:"name"`
	Vendor        string     `json:"vendor"`
	Type          DeviceType `json:"type"`
	DriverVersion string     `json:"driver_version"`
	Version       Version    `json:"version"`
	VersionText   string     `json:"version_text"`     // with the vendor's additions
	CVersion      Version    `json:"opencl_c_version"` // a gap on OpenCL 1.0
	UUID          string     `json:"uuid"`
	PCIAddress    string     `json:"pci_address"` // as in "0000:3b:00.0"

	ComputeUnits       int                        `json:"compute_units"`
	Clock              int                        `json:"clock" unit:"MHz"`
	WorkItemDimensions int                        `json:"work_item_dimensions"`
	MaxWorkItemSizes   []int                      `json:"max_work_item_sizes"`
	MaxWorkGroupSize   int                        `json:"max_work_group_size"`
	QueueProperties    api.CommandQueueProperties `json:"queue_properties"`

	AddressBits          int                       `json:"address_bits"`
	GlobalMemory         int64                     `json:"global_memory" unit:"bytes"`
	MaxAllocation        int64                     `json:"max_allocation" unit:"bytes"`
	ConstantMemory       int64                     `json:"constant_memory" unit:"bytes"`
	LocalMemory          int64                     `json:"local_memory" unit:"bytes"`
	LocalMemoryType      api.DeviceLocalMemType    `json:"local_memory_type"`
	BaseAlignment        int                       `json:"base_alignment" unit:"bytes"` // of a sub-buffer's start
	UnifiedMemory        bool                      `json:"unified_memory"`              // shared with the host
	ECC                  bool                      `json:"ecc"`
	SVM                  api.DeviceSVMCapabilities `json:"svm"`
	Pipes                bool                      `json:"pipes"`
	MaxConstantArguments int                       `json:"max_constant_arguments"`

	ImageSupport           bool `json:"image_support"`
	MaxReadImageArguments  int  `json:"max_read_image_arguments"`
	MaxWriteImageArguments int  `json:"max_write_image_arguments"`
	MaxSamplers            int  `json:"max_samplers"`
	MaxImage2DWidth        int  `json:"max_image_2d_width" unit:"pixels"`
	MaxImage2DHeight       int  `json:"max_image_2d_height" unit:"pixels"`
	MaxImage3DWidth        int  `json:"max_image_3d_width" unit:"pixels"`
	MaxImage3DHeight       int  `json:"max_image_3d_height" unit:"pixels"`
	MaxImage3DDepth        int  `json:"max_image_3d_depth" unit:"pixels"`
	MaxImageArraySize      int  `json:"max_image_array_size" unit:"images"`

	// Floating-point capabilities are zero for a type that the device lacks.
	HalfFP   api.DeviceFPConfig `json:"half_fp"`
	SingleFP api.DeviceFPConfig `json:"single_fp"`
	DoubleFP api.DeviceFPConfig `json:"double_fp"`

	VectorWidths VectorWidths `json:"preferred_vector_widths"`
	NVIDIA       *NVIDIAInfo  `json:"nvidia"` // nil on other vendors' drivers
	IL           string       `json:"il"`     // the intermediate languages taken, such as "SPIR-V_1.2"
	Extensions   []string     `json:"extensions"`

	// Gaps names the fields without an answer, as in "UUID" or "NVIDIA.CUDACores".
	Gaps []string `json:"gaps,omitempty"`
}

// VectorWidths holds the vector length that a device prefers for each type.
type VectorWidths struct {
	Char   int `json:"char"`
	Short  int `json:"short"`
	Int    int `json:"int"`
	Long   int `json:"long"`
	Half   int `json:"half"`
	Float  int `json:"float"`
	Double int `json:"double"`
}

// NVIDIAInfo holds what only NVIDIA's driver tells.
type NVIDIAInfo struct {
	ComputeCapability Version `json:"compute_capability"`
	Multiprocessors   int     `json:"multiprocessors"`
	CUDACores         int     `json:"cuda_cores"` // a gap for an unknown architecture
	RegistersPerBlock int     `json:"registers_per_block"`
	WarpSize          int     `json:"warp_size"`
	Overlap           bool    `json:"overlap"`           // copies can run beside kernels
	ExecutionTimeout  bool    `json:"execution_timeout"` // a watchdog ends long kernels
	IntegratedMemory  bool    `json:"integrated_memory"`
}

// Info returns a copy of the device's description, which is read once.
func (d *Device) Info() DeviceInfo {
	d = orZero(d)
	d.info()
	r := &d.report
	r.restOnce.Do(func() {
		r.readRest()
		r.Gaps = r.gaps(reflect.ValueOf(&r.DeviceInfo).Elem(), "")
	})
	info := r.DeviceInfo
	info.MaxWorkItemSizes = slices.Clone(info.MaxWorkItemSizes)
	info.Extensions = slices.Clone(info.Extensions)
	info.Gaps = slices.Clone(info.Gaps)
	if info.NVIDIA != nil {
		nvidia := *info.NVIDIA
		info.NVIDIA = &nvidia
	}
	return info
}

// info returns the fields that readCore fills. Read them one at a time: Info
// may be filling the others.
func (d *Device) info() *DeviceInfo {
	if d == nil {
		return new(DeviceInfo)
	}
	r := &d.report
	r.coreOnce.Do(func() {
		r.device = d
		r.readCore()
	})
	return &r.DeviceInfo
}
