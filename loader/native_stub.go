//go:build !(!noopencl && (windows || (darwin && !ios) || (netbsd && (amd64 || arm64)) || (linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)) || (cgo && (android || ios || (freebsd && (amd64 || arm64)) || (linux && s390x)))))

package loader

import (
	"fmt"

	clerrors "github.com/opencl/opencl/errors"
)

func unavailable() error { return fmt.Errorf("%w: %s", clerrors.ErrUnavailable, noLibraries) }

// Call returns 0: this build has no native functions to call.
func Call(fn uintptr, args ...uintptr) uintptr { return 0 }

// NewCallback returns 0: this build has no native code to call back from.
func NewCallback(fn any) uintptr { return 0 }

func openLibrary(string, bool) (library, error) { return 0, unavailable() }

func (library) symbol(string) uintptr { return 0 }

func processSymbol(string) uintptr { return 0 }

func fileOf(uintptr) string { return "" }
