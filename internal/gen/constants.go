package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A constant is a C macro with a numeric value.
type constant struct {
	origin
	cName, name string
	cType       string // empty when untyped
	value       string // a Go expression
}

// goValues replaces the values that Go cannot write as C does. An empty one
// leaves the name to api/limits.go: Go's constants have no infinity or NaN.
var goValues = map[string]string{
	"CL_NAN": "", "CL_HUGE_VALF": "", "CL_HUGE_VAL": "", "CL_INFINITY": "",
	"CL_PARTITION_BY_NAMES_LIST_END_EXT":    "1<<64 - 1",
	"CL_IMPORT_MEMORY_WHOLE_ALLOCATION_ARM": "-1", // SIZE_MAX, as the int that stands for size_t
}

// typeSpellings corrects the registry where it names a type loosely.
var typeSpellings = map[string]string{
	"command execution status":                    "cl_int",
	"cl_media_adapter_type_khr":                   "cl_dx9_media_adapter_type_khr",
	"cl_media_adapter_set_khr":                    "cl_dx9_media_adapter_set_khr",
	"cl_mem_alloc_info_intel":                     "cl_mem_info_intel",
	"cl_semaphore_type":                           "cl_semaphore_type_khr",
	"clGetProgramInfo":                            "cl_program_info",
	"clGetEventInfo":                              "cl_command_type",
	"Command type for events":                     "cl_command_type",
	"cl_unified_shared_memory_capabilities_intel": "cl_device_unified_shared_memory_capabilities_intel",
}

var (
	cTypeName    = regexp.MustCompile(`cl_\w+`)
	cMacroName   = regexp.MustCompile(`CL_\w+`)
	cCast        = regexp.MustCompile(`\(cl_\w+\)`)
	numberSuffix = regexp.MustCompile(`(?i)\b(0x[0-9a-f]+|[0-9.]+(?:e[-+]?\d+)?)(?:f|u?l*)\b`)
	objectMacro  = regexp.MustCompile(`^#define (\w+) (.*)`)
)

// errorCode reports whether e is a status code. A few have positive values, and
// stand among the other constants.
func (r *registry) errorCode(g enumGroup, e enumNode) bool {
	return strings.HasPrefix(g.Name, "ErrorCodes") || strings.EqualFold(r.origins[e.Name].comment, "Error codes")
}

// constants returns every constant but the error codes, grouped by type.
func (r *registry) constants() []constant {
	taken := map[string]bool{}
	for name := range r.typedefs {
		taken[goType(name, 1)] = true
	}
	groups := slices.Clone(r.Groups)
	for _, t := range r.Types {
		if t.Category == "struct" {
			taken[goType(t.Name, 1)] = true
		} else if m := objectMacro.FindStringSubmatch(t.text()); m != nil {
			groups = append(groups, enumGroup{Enums: []enumNode{{Name: m[1], Value: m[2]}}})
		}
	}

	var all []constant
	for _, g := range groups {
		for _, e := range g.Enums {
			c := constant{origin: r.origins[e.Name], cName: e.Name, name: exported(e.Name), value: e.goValue()}
			c.cType = r.constantType(c.comment, g.Name)
			if taken["*"+c.name] {
				c.name += "Info"
			}
			if c.value != "" && !r.errorCode(g, e) {
				all = append(all, c)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b constant) int { return cmp.Compare(a.cType, b.cType) })
	return all
}

// constantType finds the type in the comment of the block that requires a
// constant, or else in the name of its group.
func (r *registry) constantType(comment, group string) string {
	for prefix, name := range typeSpellings {
		if comment == prefix || strings.HasPrefix(comment, prefix+" ") {
			return name
		}
	}
	if name := cTypeName.FindString(comment); r.named(name) {
		return name
	}
	// The group cl_device_info is a range of numbers that holds many types.
	if r.named(group) && group != "cl_device_info" {
		return group
	}
	return ""
}

func (e enumNode) goValue() string {
	if value, ok := goValues[e.Name]; ok {
		return value
	}
	if e.Bit != "" {
		return "1 << " + e.Bit
	}
	value := numberSuffix.ReplaceAllString(cCast.ReplaceAllString(e.Value, ""), "$1")
	value = cMacroName.ReplaceAllStringFunc(value, exported)
	if strings.HasPrefix(value, "(") && strings.HasSuffix(value, ")") {
		return value[1 : len(value)-1]
	}
	return value
}

// byType splits constants that are sorted by type into one slice a type.
func byType(constants []constant) [][]constant {
	var groups [][]constant
	for i, c := range constants {
		if i == 0 || c.cType != constants[i-1].cType {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], c)
	}
	return groups
}

func writeConstants(out output, constants []constant) {
	for _, group := range byType(constants) {
		var f *file
		var typ string
		switch cType := group[0].cType; {
		case cType == "":
			f = out.file("api/zconst_untyped.go")
			f.line("\n// Limits, sizes, and values to which the registry gives no type.")
		case strings.Contains(cType, "_info"):
			f, typ = out.file("api/zconst_queries.go"), goType(cType, 0)
			f.line("\n// The queries of %s.", cType)
		case cType == "cl_int":
			f, typ = out.file("api/zconst_values.go"), goType(cType, 0)
			f.line("\n// The states of a command. A negative one is an error code.")
		default:
			f, typ = out.file("api/zconst_values.go"), goType(cType, 0)
			f.line("\n// The values of %s.", cType)
		}
		f.line("const (")
		for _, c := range group {
			f.line("%s %s = %s // %s", c.name, typ, c.value, strings.TrimSuffix(c.cName+", "+c.String(), ", "))
		}
		f.line(")")
	}
}

// writeStringers names the values of enumerations and bitfields. Property lists
// are left out, since their elements are keys and values by turns.
func writeStringers(out output, r *registry, constants []constant) {
	for _, group := range byType(constants) {
		cType := group[0].cType
		if !r.named(cType) || r.propertyList(cType) {
			continue
		}
		f, typ := out.file("api/znames_values.go"), exported(cType)
		if strings.Contains(cType, "_info") {
			f = out.file("api/znames_queries.go")
		}
		table := "namesOf" + typ
		if r.derives(cType, "cl_bitfield") {
			f.line("\n// String returns the C names of the bits that are set, joined by |.")
			f.line("func (v %s) String() string { return bitNames(v, %s) }", typ, table)
		} else {
			f.line("\n// String returns the C name of v, or its number if it has none.")
			f.line("func (v %s) String() string { return valueName(v, %s) }", typ, table)
		}
		f.line("\nvar %s = []named[%s]{", table, typ)
		for _, c := range group {
			f.line("{%s, %q},", c.name, c.cName)
		}
		f.line("}")
	}
}

func writeCodes(out output, r *registry) {
	var names file
	f, seen := out.file("errors/zcodes.go"), map[string]bool{}
	f.line("\n// The status codes of OpenCL and its extensions.\nconst (")
	for _, g := range r.Groups {
		codes := slices.DeleteFunc(slices.Clone(g.Enums), func(e enumNode) bool { return !r.errorCode(g, e) })
		// Where a vendor's code became a Khronos one, the Khronos name is the one printed.
		for _, e := range codes {
			f.line("%s Code = %s // %s", exported(e.Name), e.Value, e.Name)
			seen[e.Value] = seen[e.Value] || strings.HasSuffix(e.Name, "_KHR")
		}
		for _, e := range codes {
			if seen[e.Value] == strings.HasSuffix(e.Name, "_KHR") {
				names.line("%s: %q,", exported(e.Name), e.Name)
			}
		}
	}
	f.line(")\n\nvar names = map[Code]string{\n%s}", names.String())
}
