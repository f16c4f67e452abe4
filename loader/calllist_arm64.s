//go:build !noopencl && linux && !android

#include "go_asm.h"
#include "textflag.h"

GLOBL ·runSteps(SB), NOPTR|RODATA, $8
DATA ·runSteps(SB)/8, $run<>(SB)

#define ARG(i) (Step_Args+8*i)(R19)

// size_t run(Step *steps, size_t count), called as C on the system stack.
//
// The frame is made by hand: Go's keeps the return address at 0(RSP), where C
// expects the ninth argument. R19 is the step, R20 the count and R21 the number
// that have succeeded.
TEXT run<>(SB), NOSPLIT|NOFRAME, $0
	SUB  $48, RSP
	MOVD R19, 8(RSP)
	STP  (R20, R21), 16(RSP)
	STP  (R29, R30), 32(RSP)
	ADD  $32, RSP, R29
	MOVD R0, R19
	MOVD R1, R20
	MOVD ZR, R21

next:
	CMP   R20, R21
	BEQ   done
	LDP   ARG(0), (R0, R1)
	LDP   ARG(2), (R2, R3)
	LDP   ARG(4), (R4, R5)
	LDP   ARG(6), (R6, R7)
	MOVD  ARG(8), R9
	MOVD  R9, 0(RSP)
	MOVD  Step_Function(R19), R9
	CALL  (R9)
	MOVW  R0, Step_Status(R19)
	CBNZW R0, done
	ADD   $Step__size, R19
	ADD   $1, R21
	B     next

done:
	MOVD R21, R0
	MOVD 8(RSP), R19
	LDP  16(RSP), (R20, R21)
	LDP  32(RSP), (R29, R30)
	ADD  $48, RSP
	RET
