package main

import (
	"regexp"
	"strings"
)

// spellings holds the words that are not merely capitalised in Go.
var spellings = func() map[string]string {
	m := map[string]string{}
	for word := range strings.FieldsSeq(`
		KHR EXT ALTERA AMD APPLE ARM IMG INTEL NV NVIDIA QCOM PoCL
		API AVC CGL CPU CXX D3D D3D10 D3D11 D3D12 D3D9 D3D9EX DC DMA DP4A DPAS DX9 DXGI DXVA ECC EGL EU EUs
		FD FMA FP GFXIP GL GLX GPU HDC ICD ICDL ID IL ILs ION IP KMT LOD LUID MB ME NaN NDRange NUMA OCL OpenCL
		PCI PCIe SAD SIMD SPIR SPIRV SVM USM UUID VA WGL
		ABGR ARGB BGRA NV12 NV21 RA RG RGB RGBA RGBx RGx Rx SBGRA SRGB SRGBA SRGBx UYVY VYUY YUV YUYV YV12 YVYU
		BufferSize FileDesc HostPtr IOCoherent MaxFloat MemAdvise MemFill MemObject MigrateMem ShareGroup SqrtPi ThreeD TwoD`) {
		m[strings.ToUpper(word)] = word
	}
	return m
}()

var leadingLetters = regexp.MustCompile(`^[A-Za-z]+`)

// exported turns cl_foo_bar, CL_FOO_BAR or foo_bar into FooBar.
func exported(name string) string {
	var out string
	for i, word := range strings.Split(strings.Replace(name, "CL_M_", "CL_MATH_", 1), "_") {
		if i == 0 && strings.EqualFold(word, "cl") {
			continue
		}
		if out != "" && isDigit(out[len(out)-1]) && isDigit(word[0]) {
			out += "_"
		}
		// EXT is a vendor's suffix only at the end of a name.
		innerExt := strings.EqualFold(word, "ext") && i < strings.Count(name, "_")
		if spelling, ok := spellings[strings.ToUpper(word)]; ok && !innerExt {
			out += spelling
			continue
		}
		out += leadingLetters.ReplaceAllStringFunc(word, func(s string) string {
			return strings.ToUpper(s[:1]) + strings.ToLower(s[1:])
		})
	}
	return out
}

// unexported turns foo_bar into fooBar.
func unexported(name string) string {
	first, rest, ok := strings.Cut(strings.TrimPrefix(name, "pfn_"), "_")
	if !ok {
		return first
	}
	return first + exported(rest)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
