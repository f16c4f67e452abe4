package cl_test

import (
	"errors"
	"strings"
	"structs"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

type particle struct {
	_        structs.HostLayout
	Mass     float32 `cl:"mass"`
	_        [12]byte
	Position cl.Vec3[float32]
}

type swarm struct {
	Leader particle
	Grid   [2][3]int16
	Inner  struct{ A, B uint8 }
	_      [2]byte
	Phase  complex64
	_      [8]byte
}

func TestDeclaredStructIsTheSameOnTheDevice(t *testing.T) {
	c := openUncached(t)
	k := must(c.BuildKernel(`kernel void k(global swarm *s, global struct particle *p) {
		s[1].Leader = *p;
		s[1].Grid[1][2] = sizeof(swarm);
		s[1].Inner.B = p->mass;
		s[1].Phase = p->Position.yz;
	}`, "k", cl.DeclareStruct[particle]("particle"), cl.DeclareStruct[swarm]("swarm")))(t)
	p := particle{Mass: 7, Position: cl.Vec3[float32]{1, 2, 3}}
	in, out := must(cl.Upload(c.Queue(), []particle{p}))(t), must(cl.NewBuffer[swarm](c, 2))(t)
	check(t, c.Queue().Launch(k, cl.Range(1), out, in))
	got := make([]swarm, 2)
	check(t, out.Read(c.Queue(), got))
	got[1].Leader.Position[3] = 0 // padding
	want := swarm{Leader: p, Grid: [2][3]int16{1: {2: 64}}, Phase: 2 + 3i}
	want.Inner.B = 7
	wantSlice(t, got, []swarm{{}, want})
	needSignatures(t, k)
	wantError(t, c.Queue().Launch(k, cl.Range(1), in, in), cl.ErrInvalid, "64 bytes")
}

func TestDeclareStructRefusals(t *testing.T) {
	type unpadded struct {
		A float32
		B cl.Vec3[float32]
	}
	type short struct {
		V cl.Vec4[int32]
		N uint8
	}
	c, _ := openAnswering(t, cltest.Default())
	for want, option := range map[string]cl.BuildOption{
		"field B is at offset 4 in Go and 16 on the device; add the padding `_ [12]byte` before it": cl.DeclareStruct[unpadded]("s"),
		"20 bytes in Go and 32 on the device; add the padding `_ [15]byte` at its end":              cl.DeclareStruct[short]("s"),
		"field All: field B": cl.DeclareStruct[struct{ All [2]unpadded }]("s"),
		"field N":            cl.DeclareStruct[struct{ N int }]("s"),
		"field É":            cl.DeclareStruct[struct{ É int32 }]("s"),
		"not a struct":       cl.DeclareStruct[float32]("s"),
		"not a C identifier": cl.DeclareStruct[particle]("a b"),
	} {
		wantError(t, errOf(c.Build("", option)), cl.ErrInvalid, want)
	}
	apple, _ := openAnswering(t, cltest.Apple())
	wantError(t, errOf(apple.Build("", cl.DeclareStruct[struct{ X float64 }]("s"))), errors.ErrUnsupported, "fp64")
}

func TestCheckStruct(t *testing.T) {
	if testing.Short() {
		t.Skip("builds many programs")
	}
	p := must(openUncached(t).Build(`
		typedef struct { float mass; float3 position; } Particle;
		struct __attribute__((packed)) cell { Particle items[2]; float4 colour; int hit_count[3]; char tag; };
		typedef short real;
		kernel void k(global Particle *p) {}`))(t)
	check(t, cl.CheckStruct[particle](p, "Particle"))

	type colour struct{ R, G, B, A float32 }
	type unpadded struct {
		Mass     float32
		Position cl.Vec3[float32]
	}
	for want, err := range map[string]error{
		"field Position is at offset 4 in Go and 16 on the device; add the padding `_ [12]byte`": cl.CheckStruct[unpadded](p, "Particle"),
		"it has 96 bytes in Go and 93 on the device": cl.CheckStruct[struct {
			Items    [2]particle
			Colour   colour
			HitCount [3]int32
			Tag      int8
		}](p, "struct cell"),
		"field Mass is int32 (4 bytes) in Go and float (4 bytes)": cl.CheckStruct[struct{ Mass int32 }](p, "Particle"),
		"it is uint16 (2 bytes) in Go and short":                  cl.CheckStruct[uint16](p, "real"),
		"field Weight is none of the members mass, position":      cl.CheckStruct[struct{ Weight float32 }](p, "Particle"),
	} {
		wantError(t, err, cl.ErrInvalid, want)
	}
	if err := cl.CheckStruct[int32](p, "Absent"); !errors.Is(err, cl.ErrBuildFailure) || !strings.Contains(err.Error(), "Absent") {
		t.Errorf("an unknown type gives %v", err)
	}
}

func TestCheckStructNamesTheRealCause(t *testing.T) {
	type pair struct{ A, B int32 }
	p := must(open(t).Build("struct pair { int b, a; }; kernel void k(global struct pair *p) {}"))(t)
	wantError(t, cl.CheckStruct[pair](p, "struct pair"), cl.ErrInvalid, "A comes before B")
	if err := cl.CheckStruct[pair](p, "pair"); err == nil || !strings.Contains(err.Error(), `"struct pair"`) {
		t.Errorf("got %v", err)
	}
}
