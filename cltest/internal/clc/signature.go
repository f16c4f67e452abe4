package clc

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const attributePattern = `__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)`

var (
	attribute   = regexp.MustCompile(attributePattern)
	declaration = regexp.MustCompile(strings.ReplaceAll(
		`@\b(?:__)?kernel\s@void\s@(\w+)\s*\(((?:`+attributePattern+`|[^()])*)\)@\{`,
		"@", `\s*(?:`+attributePattern+`\s*)*`))
	groupSize   = regexp.MustCompile(`reqd_work_group_size\s*\(([^,]+),([^,]+),((?:[^()]|\([^()]*\))+)\)`)
	paramToken  = regexp.MustCompile(`\w+|\*`)
	builtinType = regexp.MustCompile(`^u?([a-z]+)(2|3|4|8|16)?$`)

	scalarSizes = map[string]int{"char": 1, "short": 2, "half": 2, "int": 4, "float": 4, "long": 8, "double": 8}
)

func findKernels(code string) ([]Kernel, error) {
	var kernels []Kernel
	for _, m := range declaration.FindAllStringSubmatch(code, -1) {
		k := Kernel{Name: m[1]}
		if slices.ContainsFunc(kernels, func(other Kernel) bool { return other.Name == k.Name }) {
			return nil, fmt.Errorf("redefinition of '%s'", k.Name)
		}
		if size := groupSize.FindStringSubmatch(m[0]); size != nil {
			for i := range k.GroupSize {
				k.GroupSize[i] = int(evaluate(size[i+1]))
			}
		}
		if list := strings.TrimSpace(attribute.ReplaceAllString(m[2], " ")); list != "" && list != "void" {
			for text := range strings.SplitSeq(list, ",") {
				p, ok := parseParam(text)
				if !ok {
					return nil, fmt.Errorf("invalid parameter '%s' of kernel '%s'", strings.TrimSpace(text), k.Name)
				}
				k.Params = append(k.Params, p)
			}
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

func parseParam(text string) (p Param, ok bool) {
	text, _, pointer := strings.Cut(text, "[")
	var words []string
	star := false
	for _, token := range paramToken.FindAllString(text, -1) {
		switch bare := strings.TrimPrefix(token, "__"); bare {
		case "global", "constant", "local", "private":
			p.Space = bare
		case "read_only", "write_only", "read_write":
			p.Access = bare
		case "const":
			p.Const = p.Const || !star
		case "volatile":
			p.Volatile = p.Volatile || !star
		case "restrict":
			p.Restrict = true
		case "pipe":
			p.Pipe = true
		case "*":
			star, pointer = true, true
		default:
			words = append(words, token)
		}
	}
	if len(words) < 2 {
		return p, false
	}
	p.Name, p.Type = words[len(words)-1], typeName(words[:len(words)-1])
	switch {
	case pointer:
		p.Type += "*"
		p.Const = p.Const || p.Space == "constant"
		return p, p.Space != "" && p.Space != "private"
	case p.Pipe || p.IsImage():
		p.Space, p.Access = "global", cmp.Or(p.Access, "read_only")
	default:
		// Drivers report qualifiers for pointers only.
		p.Space, p.Size, p.Const, p.Volatile = "private", sizeOf(p.Type), false, false
	}
	return p, true
}

// IsImage reports whether the parameter takes an image.
func (p Param) IsImage() bool {
	return strings.HasPrefix(p.Type, "image") && strings.HasSuffix(p.Type, "_t")
}

// typeName shortens C's long spellings, such as "unsigned long int".
func typeName(words []string) string {
	prefix := ""
	switch words[0] {
	case "unsigned":
		prefix, words = "u", words[1:]
	case "signed":
		words = words[1:]
	}
	return prefix + cmp.Or(strings.TrimSuffix(strings.Join(words, " "), " int"), "int")
}

func sizeOf(typeName string) int {
	m := builtinType.FindStringSubmatch(typeName)
	if m == nil {
		return 0
	}
	lanes, _ := strconv.Atoi(cmp.Or(m[2], "1"))
	if lanes == 3 {
		lanes = 4
	}
	return scalarSizes[m[1]] * lanes
}
