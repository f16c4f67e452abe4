package cl

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/opencl/opencl/api"
)

// A deviceReport fills a DeviceInfo in two steps, so that Open does not pay
// for what only a report shows.
type deviceReport struct {
	DeviceInfo
	device             *Device
	answered           []any // pointers to the fields that have a value
	coreOnce, restOnce sync.Once
}

// readCore reads what choosing and using a device needs.
func (r *deviceReport) readCore() {
	r.read(&r.Name, api.DeviceName)
	r.read(&r.Vendor, api.DeviceVendor)
	r.read(&r.Type, api.DeviceTypeInfo)
	r.Type &^= DeviceType(api.DeviceTypeDefault)
	r.read(&r.DriverVersion, api.DriverVersion)
	r.read(&r.VersionText, api.DeviceVersion)
	r.read(&r.Version, api.DeviceVersion)
	if r.Version.AtLeast(1, 1) {
		r.read(&r.CVersion, api.DeviceOpenCLCVersion)
	}
	r.read(&r.Extensions, api.DeviceExtensions)

	r.read(&r.ComputeUnits, api.DeviceMaxComputeUnits)
	r.read(&r.WorkItemDimensions, api.DeviceMaxWorkItemDimensions)
	r.read(&r.MaxWorkItemSizes, api.DeviceMaxWorkItemSizes)
	r.read(&r.MaxWorkGroupSize, api.DeviceMaxWorkGroupSize)
	r.read(&r.QueueProperties, api.DeviceQueueProperties)

	r.read(&r.AddressBits, api.DeviceAddressBits)
	r.read(&r.GlobalMemory, api.DeviceGlobalMemSize)
	r.read(&r.MaxAllocation, api.DeviceMaxMemAllocSize)
	r.read(&r.ConstantMemory, api.DeviceMaxConstantBufferSize)
	r.read(&r.LocalMemory, api.DeviceLocalMemSize)
	r.read(&r.BaseAlignment, api.DeviceMemBaseAddrAlign)
	r.BaseAlignment /= 8 // the driver counts bits
	r.read(&r.UnifiedMemory, api.DeviceHostUnifiedMemory)

	r.read(&r.ImageSupport, api.DeviceImageSupport)
	r.read(&r.MaxImage2DWidth, api.DeviceImage2DMaxWidth)
	r.read(&r.MaxImage2DHeight, api.DeviceImage2DMaxHeight)
	r.read(&r.MaxImage3DWidth, api.DeviceImage3DMaxWidth)
	r.read(&r.MaxImage3DHeight, api.DeviceImage3DMaxHeight)
	r.read(&r.MaxImage3DDepth, api.DeviceImage3DMaxDepth)
	r.read(&r.MaxImageArraySize, api.DeviceImageMaxArraySize)

	r.read(&r.HalfFP, api.DeviceHalfFPConfig)
	r.read(&r.SingleFP, api.DeviceSingleFPConfig)
	r.read(&r.DoubleFP, api.DeviceDoubleFPConfig)

	// An older driver may answer these all the same, but has no calls to use them with.
	if r.Version.AtLeast(2, 0) {
		r.read(&r.SVM, api.DeviceSVMCapabilitiesInfo)
	}
	if r.Version.AtLeast(2, 1) || r.has("cl_khr_il_program") {
		r.read(&r.IL, api.DeviceILVersion)
	}
	if r.Version.AtLeast(3, 0) {
		r.read(&r.Pipes, api.DevicePipeSupport)
	} else {
		answer(r, &r.Pipes, r.Version.Major == 2)
	}
}

// readRest reads what only the report shows.
func (r *deviceReport) readRest() {
	r.read(&r.Clock, api.DeviceMaxClockFrequency)
	r.read(&r.LocalMemoryType, api.DeviceLocalMemTypeInfo)
	r.read(&r.ECC, api.DeviceErrorCorrectionSupport)
	r.read(&r.MaxConstantArguments, api.DeviceMaxConstantArgs)
	r.read(&r.MaxReadImageArguments, api.DeviceMaxReadImageArgs)
	r.read(&r.MaxWriteImageArguments, api.DeviceMaxWriteImageArgs)
	r.read(&r.MaxSamplers, api.DeviceMaxSamplers)

	w := &r.VectorWidths
	r.read(&w.Char, api.DevicePreferredVectorWidthChar)
	r.read(&w.Short, api.DevicePreferredVectorWidthShort)
	r.read(&w.Int, api.DevicePreferredVectorWidthInt)
	r.read(&w.Long, api.DevicePreferredVectorWidthLong)
	r.read(&w.Half, api.DevicePreferredVectorWidthHalf)
	r.read(&w.Float, api.DevicePreferredVectorWidthFloat)
	r.read(&w.Double, api.DevicePreferredVectorWidthDouble)

	if r.Version.AtLeast(3, 1) || r.has("cl_khr_device_uuid") {
		if id, _ := Query[[]byte](r.device, api.DeviceUUID); len(id) == 16 {
			answer(r, &r.UUID, fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
		}
	}
	if r.has("cl_khr_pci_bus_info") {
		if at, _ := Query[[]uint32](r.device, api.DevicePCIBusInfoKHRInfo); len(at) == 4 {
			answer(r, &r.PCIAddress, fmt.Sprintf("%04x:%02x:%02x.%x", at[0], at[1], at[2], at[3]))
		}
	}
	if r.has("cl_nv_device_attribute_query") {
		r.readNVIDIA()
	}
}

// coresPerMultiprocessor counts single-precision lanes by compute capability.
// No query gives them.
var coresPerMultiprocessor = map[string]int{
	"1.0": 8, "1.1": 8, "1.2": 8, "1.3": 8, "2.0": 32, "2.1": 48,
	"3.0": 192, "3.2": 192, "3.5": 192, "3.7": 192, "5.0": 128, "5.2": 128, "5.3": 128,
	"6.0": 64, "6.1": 128, "6.2": 128, "7.0": 64, "7.2": 64, "7.5": 64,
	"8.0": 64, "8.6": 128, "8.7": 128, "8.9": 128, "9.0": 128, "10.0": 128, "12.0": 128,
}

func (r *deviceReport) readNVIDIA() {
	nv := new(NVIDIAInfo)
	r.NVIDIA = nv
	var v Version
	if r.read(&v.Major, api.DeviceComputeCapabilityMajorNV) && r.read(&v.Minor, api.DeviceComputeCapabilityMinorNV) {
		answer(r, &nv.ComputeCapability, v)
	}
	r.read(&nv.Multiprocessors, api.DeviceMaxComputeUnits)
	if cores := nv.Multiprocessors * coresPerMultiprocessor[nv.ComputeCapability.String()]; cores > 0 {
		answer(r, &nv.CUDACores, cores)
	}
	r.read(&nv.RegistersPerBlock, api.DeviceRegistersPerBlockNV)
	r.read(&nv.WarpSize, api.DeviceWarpSizeNV)
	r.read(&nv.Overlap, api.DeviceGPUOverlapNV)
	r.read(&nv.ExecutionTimeout, api.DeviceKernelExecTimeoutNV)
	r.read(&nv.IntegratedMemory, api.DeviceIntegratedMemoryNV)
}

func (r *deviceReport) has(extension string) bool { return slices.Contains(r.Extensions, extension) }

// read fills *field from a query, and reports whether the driver answered.
func (r *deviceReport) read(field any, name api.DeviceInfo) bool {
	raw, err := r.device.query(name)
	if err != nil || decodeInfo(raw, reflect.ValueOf(field).Elem()) != nil {
		return false
	}
	r.answered = append(r.answered, field)
	return true
}

// answer fills a field whose value is worked out rather than read.
func answer[T any](r *deviceReport, field *T, value T) {
	*field = value
	r.answered = append(r.answered, field)
}

// gaps names the fields of the struct v that were never filled.
func (r *deviceReport) gaps(v reflect.Value, prefix string) []string {
	var gaps []string
	for i := range v.NumField() {
		field, name := v.Field(i), prefix+v.Type().Field(i).Name
		switch field.Interface().(type) {
		case VectorWidths, *NVIDIAInfo:
			if group := reflect.Indirect(field); group.IsValid() {
				gaps = append(gaps, r.gaps(group, name+".")...)
			}
		default:
			if name != "Gaps" && !slices.Contains(r.answered, field.Addr().Interface()) {
				gaps = append(gaps, name)
			}
		}
	}
	return gaps
}

// parseVersion reads "OpenCL 3.0 CUDA" or "OpenCL C 1.2".
func parseVersion(text string) (Version, error) {
	var v Version
	if err := v.UnmarshalText([]byte(strings.TrimLeft(text, "OpenCL "))); err != nil {
		return Version{}, err
	}
	return v, nil
}
