package cl_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testenv"
)

// clinfoLine matches "[POCL/0]  CL_DEVICE_NAME  text". The device is "*" on a
// line about the platform.
var clinfoLine = regexp.MustCompile(`(?m)^\[[^/\]]*/([\d*]+)\] +(CL_\w+) *(.*)$`)

// clinfoDevices returns each device's properties, by the name of its platform.
func clinfoDevices(t *testing.T) map[string][]map[string]string {
	out, err := exec.Command("clinfo", "--raw").Output()
	if err != nil {
		testenv.Missing(t, "clinfo: "+err.Error())
	}
	devices := map[string][]map[string]string{}
	var platform string
	var device map[string]string
	for _, m := range clinfoLine.FindAllStringSubmatch(string(out), -1) {
		switch key, value := m[2], strings.TrimSpace(m[3]); {
		case key == "CL_PLATFORM_NAME":
			platform = value
		case key == "CL_DEVICE_NAME":
			device = map[string]string{key: value}
			devices[platform] = append(devices[platform], device)
		case m[1] != "*" && !strings.HasPrefix(value, "<"): // "<...>" is a failed query
			device[key] = value
		}
	}
	return devices
}

func TestDeviceInfoAgreesWithClinfo(t *testing.T) {
	if testing.Short() {
		t.Skip("runs clinfo")
	}
	t.Setenv("OPENCL_PLATFORM", "")
	platforms, err := cl.Platforms()
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	listed := clinfoDevices(t)
	compared := 0
	for _, p := range platforms {
		devices, err := p.Devices()
		if err != nil {
			t.Error(err)
		}
		for _, d := range devices {
			theirs := listed[p.Name()]
			if len(theirs) == 0 {
				t.Logf("clinfo does not see %s", d)
				continue
			}
			t.Run(d.Name(), func(t *testing.T) { compareWithClinfo(t, d.Info(), theirs[0]) })
			listed[p.Name()] = theirs[1:]
			compared++
		}
		if n := len(listed[p.Name()]); n > 0 {
			t.Errorf("clinfo sees %d more devices on %s", n, p)
		}
	}
	if compared == 0 {
		testenv.Missing(t, "no device that clinfo sees")
	}
}

func compareWithClinfo(t *testing.T, i cl.DeviceInfo, theirs map[string]string) {
	// clinfo shows this flag for single precision alone.
	i.HalfFP &^= api.FPCorrectlyRoundedDivideSqrt
	i.DoubleFP &^= api.FPCorrectlyRoundedDivideSqrt
	ours := map[string]any{
		"NAME": i.Name, "VENDOR": i.Vendor, "VERSION": i.VersionText, "DRIVER_VERSION": i.DriverVersion,
		"OPENCL_C_VERSION": i.CVersion, "TYPE": i.Type, "UUID_KHR": i.UUID, "PCI_BUS_INFO_KHR": i.PCIAddress,
		"MAX_COMPUTE_UNITS": i.ComputeUnits, "MAX_CLOCK_FREQUENCY": i.Clock,
		"MAX_WORK_ITEM_DIMENSIONS": i.WorkItemDimensions, "MAX_WORK_ITEM_SIZES": i.MaxWorkItemSizes,
		"MAX_WORK_GROUP_SIZE": i.MaxWorkGroupSize, "QUEUE_PROPERTIES": i.QueueProperties, "QUEUE_ON_HOST_PROPERTIES": i.QueueProperties,
		"ADDRESS_BITS": i.AddressBits, "GLOBAL_MEM_SIZE": i.GlobalMemory, "MAX_MEM_ALLOC_SIZE": i.MaxAllocation,
		"MAX_CONSTANT_BUFFER_SIZE": i.ConstantMemory, "LOCAL_MEM_SIZE": i.LocalMemory, "LOCAL_MEM_TYPE": i.LocalMemoryType,
		"MEM_BASE_ADDR_ALIGN": i.BaseAlignment * 8, "HOST_UNIFIED_MEMORY": i.UnifiedMemory, "ERROR_CORRECTION_SUPPORT": i.ECC,
		"SVM_CAPABILITIES": i.SVM, "PIPE_SUPPORT": i.Pipes, "MAX_CONSTANT_ARGS": i.MaxConstantArguments,
		"IMAGE_SUPPORT": i.ImageSupport, "MAX_READ_IMAGE_ARGS": i.MaxReadImageArguments, "MAX_WRITE_IMAGE_ARGS": i.MaxWriteImageArguments,
		"MAX_SAMPLERS": i.MaxSamplers, "IMAGE2D_MAX_WIDTH": i.MaxImage2DWidth, "IMAGE2D_MAX_HEIGHT": i.MaxImage2DHeight,
		"IMAGE3D_MAX_WIDTH": i.MaxImage3DWidth, "IMAGE3D_MAX_HEIGHT": i.MaxImage3DHeight, "IMAGE3D_MAX_DEPTH": i.MaxImage3DDepth,
		"IMAGE_MAX_ARRAY_SIZE": i.MaxImageArraySize, "HALF_FP_CONFIG": i.HalfFP, "SINGLE_FP_CONFIG": i.SingleFP, "DOUBLE_FP_CONFIG": i.DoubleFP,
		"PREFERRED_VECTOR_WIDTH_CHAR": i.VectorWidths.Char, "PREFERRED_VECTOR_WIDTH_SHORT": i.VectorWidths.Short,
		"PREFERRED_VECTOR_WIDTH_INT": i.VectorWidths.Int, "PREFERRED_VECTOR_WIDTH_LONG": i.VectorWidths.Long,
		"PREFERRED_VECTOR_WIDTH_HALF": i.VectorWidths.Half, "PREFERRED_VECTOR_WIDTH_FLOAT": i.VectorWidths.Float,
		"PREFERRED_VECTOR_WIDTH_DOUBLE": i.VectorWidths.Double, "IL_VERSION": i.IL, "EXTENSIONS": i.Extensions,
	}
	if nv := i.NVIDIA; nv != nil {
		ours["COMPUTE_CAPABILITY_MAJOR_NV"], ours["COMPUTE_CAPABILITY_MINOR_NV"] = nv.ComputeCapability.Major, nv.ComputeCapability.Minor
		ours["REGISTERS_PER_BLOCK_NV"], ours["WARP_SIZE_NV"], ours["GPU_OVERLAP_NV"] = nv.RegistersPerBlock, nv.WarpSize, nv.Overlap
		ours["KERNEL_EXEC_TIMEOUT_NV"], ours["INTEGRATED_MEMORY_NV"] = nv.ExecutionTimeout, nv.IntegratedMemory
	} else if _, ok := theirs["CL_DEVICE_WARP_SIZE_NV"]; ok {
		t.Error("NVIDIA's part of the report is missing")
	}

	compared := 0
	for key, text := range theirs {
		name := strings.TrimPrefix(strings.TrimPrefix(key, "CL_"), "DEVICE_")
		value, ok := ours[name]
		if !ok {
			continue
		}
		got, want := clinfoWords(value), clinfoWords(text)
		switch name {
		case "OPENCL_C_VERSION":
			want = want[2:3] // of "OpenCL C 1.2 vendor's text"
		case "PCI_BUS_INFO_KHR":
			want = want[len(want)-1:] // of "PCI-E, 0000:3b:00.0"
		case "TYPE":
			want = clinfoWords(strings.NewReplacer("CL_DEVICE_TYPE_DEFAULT", "", "CL_DEVICE_TYPE_", "").Replace(text))
			slices.Reverse(want)
		case "MAX_CLOCK_FREQUENCY":
			if i.Type == cl.CPU && i.Clock > 0 {
				continue // CPU drivers give the clock of the moment
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is %v, and clinfo has %q", key, value, text)
		}
		compared++
	}
	if t.Logf("compared %d properties", compared); compared < 30 {
		t.Error("too few: clinfo's format may have changed")
	}
}

// clinfoWords splits a value so that ours and clinfo's compare equal.
func clinfoWords(value any) []string {
	text := fmt.Sprint(value)
	if _, ok := value.(bool); ok {
		text = "CL_" + text
	}
	if text == "0x0" { // no flags
		text = ""
	}
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" |[]", r) })
}
