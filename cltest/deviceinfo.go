package cltest

import (
	"maps"
	"slices"
	"strings"

	"github.com/opencl/opencl/api"
)

// Limits that all devices share.
const (
	alignment     = 128 // of memory objects and SVM, in bytes
	maxImage2D    = 16384
	maxImage3D    = 2048
	maxImageArray = 2048
	subGroupSize  = 32
)

// GetDeviceInfo implements clGetDeviceInfo.
func (d *Driver) GetDeviceInfo(h api.DeviceID, name api.DeviceInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetDeviceInfo")
	return answer(value, d.device(h).info[name])
}

func (dev *device) maxAllocation() int { return int(min(dev.Memory, 1<<30)) }

func (dev *device) maxItemSizes() [3]int {
	return [3]int{dev.MaxWorkGroupSize, dev.MaxWorkGroupSize, min(dev.MaxWorkGroupSize, 64)}
}

func (dev *device) queueProperties() api.CommandQueueProperties {
	return api.QueueProfilingEnable | when(dev.OutOfOrder, api.QueueOutOfOrderExecModeEnable)
}

// describe collects the answers of each version of OpenCL up to the device's.
func (dev *device) describe() {
	p := dev.platform
	const fpConfig = api.FPDenorm | api.FPInfNaN | api.FPRoundToNearest | api.FPRoundToZero | api.FPRoundToInf | api.FPFMA
	doubles := slices.Contains(dev.Extensions, fp64)
	var parent uintptr
	if dev.parent != nil {
		parent = dev.parent.handle
	}
	partitions := []api.DevicePartitionProperty{0}
	if dev.SubDevices {
		partitions = []api.DevicePartitionProperty{api.DevicePartitionEqually, api.DevicePartitionByCounts}
	}
	byVersion := map[string]map[api.DeviceInfo]any{
		"1.0": {
			api.DeviceName:                       dev.Name,
			api.DeviceVendor:                     p.Vendor,
			api.DeviceVendorID:                   uint32(0),
			api.DeviceTypeInfo:                   dev.Type,
			api.DevicePlatform:                   p.handle,
			api.DeviceProfile:                    "FULL_PROFILE",
			api.DeviceVersion:                    versionText(dev.Version),
			api.DriverVersion:                    dev.DriverVersion,
			api.DeviceExtensions:                 strings.Join(dev.Extensions, " "),
			api.DeviceAvailable:                  true,
			api.DeviceCompilerAvailable:          true,
			api.DeviceEndianLittle:               encode(uint16(1))[0] == 1,
			api.DeviceAddressBits:                uint32(64),
			api.DeviceMaxClockFrequency:          uint32(1000),
			api.DeviceMaxComputeUnits:            uint32(dev.ComputeUnits),
			api.DeviceMaxWorkItemDimensions:      uint32(3),
			api.DeviceMaxWorkItemSizes:           dev.maxItemSizes(),
			api.DeviceMaxWorkGroupSize:           dev.MaxWorkGroupSize,
			api.DeviceMaxParameterSize:           1024,
			api.DeviceGlobalMemSize:              dev.Memory,
			api.DeviceMaxMemAllocSize:            uint64(dev.maxAllocation()),
			api.DeviceGlobalMemCacheType:         api.ReadWriteCache,
			api.DeviceGlobalMemCacheSize:         uint64(1 << 20),
			api.DeviceGlobalMemCachelineSize:     uint32(64),
			api.DeviceLocalMemTypeInfo:           api.Local,
			api.DeviceLocalMemSize:               uint64(dev.LocalMemory),
			api.DeviceMaxConstantBufferSize:      uint64(64 << 10),
			api.DeviceMaxConstantArgs:            uint32(8),
			api.DeviceMemBaseAddrAlign:           uint32(8 * alignment),
			api.DeviceMinDataTypeAlignSize:       uint32(alignment),
			api.DeviceErrorCorrectionSupport:     false,
			api.DeviceProfilingTimerResolution:   1,
			api.DeviceExecutionCapabilities:      api.ExecKernel,
			api.DeviceQueueProperties:            dev.queueProperties(),
			api.DeviceSingleFPConfig:             fpConfig,
			api.DeviceDoubleFPConfig:             when[any](doubles || dev.has("1.2"), when(doubles, fpConfig)),
			api.DeviceImageSupport:               dev.Images,
			api.DeviceMaxReadImageArgs:           when[uint32](dev.Images, 128),
			api.DeviceMaxWriteImageArgs:          when[uint32](dev.Images, 64),
			api.DeviceMaxSamplers:                when[uint32](dev.Images, 16),
			api.DeviceImage2DMaxWidth:            when(dev.Images, maxImage2D),
			api.DeviceImage2DMaxHeight:           when(dev.Images, maxImage2D),
			api.DeviceImage3DMaxWidth:            when(dev.Images, maxImage3D),
			api.DeviceImage3DMaxHeight:           when(dev.Images, maxImage3D),
			api.DeviceImage3DMaxDepth:            when(dev.Images, maxImage3D),
			api.DevicePreferredVectorWidthChar:   uint32(1),
			api.DevicePreferredVectorWidthShort:  uint32(1),
			api.DevicePreferredVectorWidthInt:    uint32(1),
			api.DevicePreferredVectorWidthLong:   uint32(1),
			api.DevicePreferredVectorWidthFloat:  uint32(1),
			api.DevicePreferredVectorWidthDouble: when[uint32](doubles, 1),
		},
		"1.1": {
			api.DeviceOpenCLCVersion:           "OpenCL C " + min(dev.Version, "1.2") + " ",
			api.DeviceHostUnifiedMemory:        dev.UnifiedMemory,
			api.DevicePreferredVectorWidthHalf: uint32(0),
		},
		"1.2": {
			api.DeviceLinkerAvailable:        true,
			api.DeviceBuiltInKernels:         "",
			api.DevicePrintfBufferSize:       1 << 20,
			api.DeviceImageMaxBufferSize:     when(dev.Images, dev.maxAllocation()/16),
			api.DeviceImageMaxArraySize:      when(dev.Images, maxImageArray),
			api.DeviceParentDevice:           parent,
			api.DevicePartitionMaxSubDevices: when(dev.SubDevices, uint32(dev.ComputeUnits)),
			api.DevicePartitionProperties:    partitions,
			api.DevicePartitionType:          dev.partition,
		},
		"2.0": {
			api.DeviceSVMCapabilitiesInfo:   dev.SVM,
			api.DeviceMaxReadWriteImageArgs: when[uint32](dev.Images, 64),
			api.DeviceMaxPipeArgs:           when[uint32](dev.Pipes, 16),
			api.DevicePipeMaxPacketSize:     when[uint32](dev.Pipes, maxPacketSize),
		},
		"2.1": {
			api.DeviceILVersion:       "",
			api.DeviceMaxNumSubGroups: uint32(subGroups(dev.MaxWorkGroupSize)),
		},
		"3.0": {
			api.DeviceNumericVersion:                 numericVersion(dev.Version),
			api.DevicePipeSupport:                    dev.Pipes,
			api.DeviceNonUniformWorkGroupSupport:     false,
			api.DevicePreferredWorkGroupSizeMultiple: subGroupSize,
		},
	}
	dev.info = map[api.DeviceInfo]any{}
	for version, answers := range byVersion {
		if dev.has(version) {
			maps.Copy(dev.info, answers)
		}
	}
	maps.Copy(dev.info, dev.Info)
}

func subGroups(items int) int { return (items + subGroupSize - 1) / subGroupSize }
