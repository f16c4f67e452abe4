//go:build !noopencl && ((linux && !android) || windows)

#include "go_asm.h"
#include "textflag.h"

GLOBL ·runSteps(SB), NOPTR|RODATA, $8
DATA ·runSteps(SB)/8, $run<>(SB)

#define ARG(i) (Step_Args+8*i)(BX)
#define PASS_ON_STACK(i, offset) MOVQ ARG(i), AX; MOVQ AX, offset(SP)

// size_t run(Step *steps, size_t count), called as C on the system stack.
//
// With the return address and the BP that the assembler saves, the frame keeps
// SP aligned to 16. Its first 72 bytes are for the arguments of the calls.
// BX is the step, R12 the count and R13 the number that have succeeded.
TEXT run<>(SB), NOSPLIT, $96
	MOVQ BX, 72(SP)
	MOVQ R12, 80(SP)
	MOVQ R13, 88(SP)

#ifdef GOOS_windows
	MOVQ CX, BX
	MOVQ DX, R12
#else
	MOVQ DI, BX
	MOVQ SI, R12
#endif
	XORL R13, R13

next:
	CMPQ R13, R12
	JEQ  done

#ifdef GOOS_windows
	MOVQ ARG(0), CX
	MOVQ ARG(1), DX
	MOVQ ARG(2), R8
	MOVQ ARG(3), R9
	PASS_ON_STACK(4, 32) // the first 32 bytes belong to the function called
	PASS_ON_STACK(5, 40)
	PASS_ON_STACK(6, 48)
	PASS_ON_STACK(7, 56)
	PASS_ON_STACK(8, 64)
#else
	MOVQ ARG(0), DI
	MOVQ ARG(1), SI
	MOVQ ARG(2), DX
	MOVQ ARG(3), CX
	MOVQ ARG(4), R8
	MOVQ ARG(5), R9
	PASS_ON_STACK(6, 0)
	PASS_ON_STACK(7, 8)
	PASS_ON_STACK(8, 16)
#endif
	MOVQ  Step_Function(BX), R11
	XORL  AX, AX                 // no argument is in a vector register
	CALL  R11
	MOVL  AX, Step_Status(BX)
	TESTL AX, AX
	JNE   done
	ADDQ  $Step__size, BX
	INCQ  R13
	JMP   next

done:
	MOVQ R13, AX
	MOVQ 72(SP), BX
	MOVQ 80(SP), R12
	MOVQ 88(SP), R13
	RET
