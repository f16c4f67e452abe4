package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
)

func infoCommand(*flag.FlagSet) action { return info }

// info reports on every device that the flags accept, in the drivers' order.
func info(a *app, _ []string) error {
	inv, err := a.inventory()
	if err != nil {
		return err
	}
	if inv.err != nil {
		return inv.err
	}
	type platformReport struct {
		cl.PlatformInfo
		Devices []properties `json:"devices"`
	}
	var reports []platformReport
	var text bytes.Buffer
	for _, p := range inv.Platforms {
		report := platformReport{PlatformInfo: p.PlatformInfo}
		for _, d := range p.Devices {
			if position(inv.chosen, d.device) < 0 {
				continue
			}
			if report.Devices == nil {
				fmt.Fprintf(&text, "\nPlatform %d\n", p.Index)
				describe(reflect.ValueOf(p.PlatformInfo), "", nil)[1:].write(&text, "  ")
			}
			details := d.device.Info()
			props := describe(reflect.ValueOf(details), "", details.Gaps)
			fmt.Fprintf(&text, "\nDevice %s\n", d.number())
			props.write(&text, "  ")
			report.Devices = append(report.Devices, append(properties{{key: "index", value: d.Index}}, props...))
		}
		if report.Devices != nil {
			reports = append(reports, report)
		}
	}
	if a.json {
		return a.printJSON(map[string][]platformReport{"platforms": reports})
	}
	_, err = a.stdout.Write(bytes.TrimPrefix(text.Bytes(), []byte("\n")))
	return err
}

// A property is one field of a report. Its value is nil for a gap, and
// properties for a group.
type property struct {
	key, unit string
	value     any
}

type properties []property

// bitNames holds the C names of a bit field's set bits.
type bitNames []string

// describe lists the fields of the struct v by their tags, so that a field
// added to the library's report shows here with no further code.
func describe(v reflect.Value, path string, gaps []string) properties {
	var props properties
	for i := range v.NumField() {
		field := v.Type().Field(i)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		p := property{key: key, unit: field.Tag.Get("unit"), value: v.Field(i).Interface()}
		switch value := p.value.(type) {
		case cl.VectorWidths, *cl.NVIDIAInfo:
			group := reflect.Indirect(v.Field(i))
			if !group.IsValid() {
				continue
			}
			p.value = describe(group, path+field.Name+".", gaps)
		case api.CommandQueueProperties, api.DeviceSVMCapabilities, api.DeviceFPConfig:
			p.value = bitNames{}
			if !v.Field(i).IsZero() {
				p.value = bitNames(strings.Split(fmt.Sprint(value), "|"))
			}
		case api.DeviceLocalMemType:
			p.value = plainWords(value.String())
		}
		if slices.Contains(gaps, path+field.Name) {
			p.value = nil
		}
		if field.Name != "Gaps" {
			props = append(props, p)
		}
	}
	return props
}

// MarshalJSON writes an object that keeps the fields' order and leaves out gaps.
func (props properties) MarshalJSON() ([]byte, error) {
	var members []string
	for _, p := range props {
		if p.value == nil {
			continue
		}
		value, err := json.Marshal(p.value)
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Sprintf("%q:%s", p.key, value))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (props properties) write(w *bytes.Buffer, indent string) {
	const valueColumn = 30
	for _, p := range props {
		label := indent + label(p.key)
		if group, ok := p.value.(properties); ok {
			fmt.Fprintln(w, label)
			group.write(w, indent+"  ")
			continue
		}
		for _, line := range p.lines() {
			fmt.Fprintf(w, "%-*s%s\n", valueColumn, label, line)
			label = ""
		}
	}
}

// lines returns the value as people read it.
func (p property) lines() []string {
	var text string
	switch v := p.value.(type) {
	case nil:
		text = "-"
	case bool:
		text = map[bool]string{false: "no", true: "yes"}[v]
	case []int:
		text = strings.ReplaceAll(strings.Trim(fmt.Sprint(v), "[]"), " ", " x ")
	case bitNames:
		text = plainWords(strings.Join(v, ", "))
	case []string:
		if len(v) > 0 {
			return wrapWords(v)
		}
	default:
		if text = strings.TrimSpace(fmt.Sprint(v, " ", p.unit)); p.unit == "bytes" {
			text = byteSize(reflect.ValueOf(v).Int())
		}
	}
	if text == "" {
		text = "none"
	}
	return []string{text}
}

func wrapWords(words []string) []string {
	const width = 90
	lines := []string{words[0]}
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; len(*last)+len(word) < width {
			*last += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

var cPrefixes = strings.NewReplacer("CL_DEVICE_SVM_", "", "CL_QUEUE_", "", "CL_FP_", "", "CL_", "", "_EXEC_MODE", "", "_ENABLE", "", "_", " ")

// plainWords turns CL_FP_ROUND_TO_ZERO into "round to zero".
func plainWords(cNames string) string { return strings.ToLower(cPrefixes.Replace(cNames)) }

// label turns the key "max_image_2d_width" into "Max image 2D width".
func label(key string) string {
	acronyms := []string{"OpenCL", "C", "UUID", "PCI", "ECC", "SVM", "2D", "3D", "FP", "IL", "NVIDIA", "CUDA"}
	words := strings.Split(key, "_")
	for i, word := range words {
		if at := slices.IndexFunc(acronyms, func(a string) bool { return strings.EqualFold(a, word) }); at >= 0 {
			words[i] = acronyms[at]
		}
	}
	text := strings.Join(words, " ")
	return strings.ToUpper(text[:1]) + text[1:]
}
