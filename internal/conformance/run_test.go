package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
)

// A skip is the reason why a device cannot run a case.
type skip string

func (s skip) Error() string { return string(s) }

const groupTooLarge skip = "needs a larger work-group"

// build compiles the suite's program, if the device has what it asks for.
func (s *suite) build(c *cl.Context) (*cl.Program, error) {
	d, config := c.Device().Info(), s.config.settings
	version, _ := strconv.Atoi(config["clc_version_min"])
	if version > 10 && !d.CVersion.AtLeast(version/10, version%10) {
		return nil, skip(fmt.Sprintf("needs OpenCL C %d.%d", version/10, version%10))
	}
	for extension := range strings.FieldsSeq(config["require_device_extensions"]) {
		if !c.Device().HasExtension(extension) {
			return nil, skip("needs " + extension)
		}
	}
	if config["need_image_support"] == "true" && !d.ImageSupport {
		return nil, skip("needs images")
	}
	if ok, err := regexp.MatchString(config["device_regex"], d.Name); !ok {
		return nil, cmp.Or[error](err, skip("is for devices named "+config["device_regex"]))
	}

	flags := config["build_options"]
	if version >= 20 { // compilers default to 1.x
		flags += fmt.Sprintf(" -cl-std=CL%d.%d", d.CVersion.Major, d.CVersion.Minor)
	}
	return c.Build(s.source, cl.Flags(flags))
}

// A trial is one run of a case.
type trial struct {
	q       *cl.Queue
	params  []cl.Param
	args    []any
	readers map[int]reader
	retype  bool     // pass the kernel's types where the file's differ
	retyped []string // those differences
}

// runCase runs a case with the types that its file declares. A few files rely on
// C's untyped arguments to pass one kind of number as another. If cl refuses that,
// as it is meant to, they get a second run, and retyped says what was changed.
func runCase(q *cl.Queue, program *cl.Program, c section) (retyped []string, err error) {
	t := trial{q: q}
	if err = t.run(program, c); errors.Is(err, cl.ErrInvalid) {
		t.retype = true
		err = t.run(program, c)
	}
	return slices.Compact(t.retyped), err
}

func (t *trial) run(program *cl.Program, c section) error {
	kernel, err := program.Kernel(c.settings["kernel_name"])
	if err != nil {
		return err
	}
	defer kernel.Release()
	items, err := t.items(kernel, c)
	if err != nil {
		return err
	}
	t.params, t.readers = kernel.Signature().Params, map[int]reader{}
	t.args = make([]any, len(t.params))
	defer t.release()

	var outputs []argument
	for i, line := range slices.Concat(c.in, c.out) {
		a, err := parseArgument(line)
		if err != nil {
			return err
		}
		if a.index >= len(t.args) {
			return fmt.Errorf("%v has no argument %d", kernel.Signature(), a.index)
		}
		isOutput := i >= len(c.in)
		if isOutput {
			outputs = append(outputs, a)
		}
		if t.args[a.index] == nil { // an argument may be both
			if err := t.prepare(a, isOutput); err != nil {
				return err
			}
		}
	}

	if err := t.q.Launch(kernel, items, t.args...); err != nil {
		return err
	}
	for _, a := range outputs {
		got, err := t.readers[a.index]()
		if err == nil {
			err = a.verify(got)
		}
		if err != nil {
			return err
		}
	}
	return t.q.Finish()
}

func (t *trial) items(kernel *cl.Kernel, c section) (cl.NDRange, error) {
	global, err1 := c.sizes("global_size")
	local, err2 := c.sizes("local_size")
	offset, err3 := c.sizes("global_offset")
	limits, err4 := kernel.WorkGroup(t.q.Device())
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return cl.NDRange{}, err
	}
	if len(global) == 0 {
		global = []int{1}
	}
	items := cl.Range(global...)
	if len(offset) > 0 {
		items = items.Offset(offset...)
	}
	if len(local) > 0 {
		d, room := t.q.Device().Info(), limits.MaxSize
		for i, n := range local {
			if room /= max(n, 1); room == 0 || n > d.MaxWorkItemSizes[i] {
				return items, groupTooLarge
			}
		}
		items = items.Local(local...)
	}
	return items, nil
}

// prepare makes the Go value for an argument.
func (t *trial) prepare(a argument, isOutput bool) (err error) {
	if a.kind == "sampler" {
		t.args[a.index], err = t.q.Context().NewSampler(cl.SamplerSpec{
			Normalized: a.number("normalized_coords") != 0,
			Linear:     a.properties["filter_mode"] == "LINEAR",
			Edge:       edges[a.properties["addressing_mode"]],
		})
		return err
	}
	typ, data, err := a.contents()
	if err != nil {
		return err
	}
	if isOutput { // so that a kernel which writes nothing cannot pass
		data = bytes.Repeat([]byte{0xa5}, len(data))
	}
	switch a.kind {
	case "image":
		t.args[a.index], t.readers[a.index], err = t.image(a, data)
	case "buffer":
		t.args[a.index], t.readers[a.index], err = t.passAs(a, typ).upload(t.q, data)
	default:
		t.args[a.index] = t.passAs(a, typ).value(data)
	}
	return err
}

// passAs returns the type in which to pass an argument's bits. Retyping does what
// a user would: it takes the kernel's type or, for a pointer to a struct, bytes.
func (t *trial) passAs(a argument, declared clType) clType {
	p := t.params[a.index]
	wanted, isBuiltin := clTypes[cmp.Or(p.Builtin, p.Type)]
	if !t.retype || wanted.name == declared.name || !isBuiltin && a.kind != "buffer" {
		return declared
	}
	t.retyped = append(t.retyped, fmt.Sprintf("%s as %s", strings.TrimSpace(a.kind+" "+a.typ), p.Type))
	if !isBuiltin {
		return clTypes["uchar"]
	}
	return wanted
}

var (
	// NONE promises to stay inside the image, so any edge serves.
	edges = map[string]cl.Edge{
		"NONE": cl.EdgeClamp, "CLAMP_TO_EDGE": cl.EdgeClamp, "CLAMP": cl.EdgeBorder,
		"REPEAT": cl.EdgeRepeat, "MIRRORED_REPEAT": cl.EdgeMirror,
	}
	formats = map[string]cl.ImageFormat{
		"RGBA FLOAT":         cl.FormatRGBAFloat,
		"RGBA SIGNED_INT8":   {Order: api.RGBA, Type: api.SignedInt8},
		"RGBA UNSIGNED_INT8": {Order: api.RGBA, Type: api.UnsignedInt8},
	}
)

func (t *trial) image(a argument, data []byte) (*cl.Image, reader, error) {
	img, err := t.q.Context().NewImage(cl.ImageSpec{
		Format: formats[a.properties["image_channel_order"]+" "+a.properties["image_channel_data_type"]],
		Width:  a.number("image_width"),
		Height: a.number("image_height"),
	})
	if err != nil {
		return nil, nil, err
	}
	read := func() ([]byte, error) { return data, cl.ReadImage(t.q, img, img.Bounds(), data) }
	return img, read, cl.WriteImage(t.q, img, img.Bounds(), data)
}

func (t *trial) release() {
	for _, arg := range t.args {
		if object, ok := arg.(interface{ Release() }); ok {
			object.Release()
		}
	}
}
