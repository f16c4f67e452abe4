package compile

import "testing"

func TestSpellingsOfTypes(t *testing.T) {
	for reported, want := range map[string]struct {
		name    string
		size    int
		starred bool
	}{
		"unsigned long int":                                 {"ulong", 8, false},
		"const __global unsigned int[4]*":                   {"uint[4]", 16, true},
		"float [2][3]*":                                     {"float[2][3]", 24, true},
		"float __attribute__((address_space(1))) (*)[4]":    {"float[4]", 16, true},
		"unsigned char __attribute__((ext_vector_type(3)))": {"uchar3", 4, false},
		"_Atomic(unsigned int)*":                            {"atomic_uint", 4, true},
		"struct (unnamed struct at /tmp/a[1].cl:2:9)*":      {"struct {...}", 0, true},
		"__global int **":                                   {"int *", 0, true},
		"typeof(float)*":                                    {"float", 4, true},
		"constant_t":                                        {"constant_t", 0, false},
		"char[4000000000]*":                                 {"char[4000000000]", 0, true},
	} {
		var p Param
		p.setType(reported)
		size := 0
		if p.Layout != nil {
			size = p.Layout.Size
		}
		if p.Type != want.name || size != want.size || p.starred != want.starred {
			t.Errorf("%q gives %q of %d bytes, starred: %v", reported, p.Type, size, p.starred)
		}
	}
}
