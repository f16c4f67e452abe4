//go:build !noopencl

package loader

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// openLibrary looks for a bare name in System32 only. The default search would
// include the working directory and PATH.
func openLibrary(name string, _ bool) (library, error) {
	search := uintptr(windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if filepath.Base(name) != name {
		path, err := filepath.Abs(name)
		if err != nil {
			return 0, err
		}
		name, search = path, search|windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(name, 0, search)
	return library(handle), err
}

// symbol returns the address of an export, or 0.
func (l library) symbol(name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(l), name)
	return address
}

// Windows has no preloading, and no symbols that belong to the whole process.

func processSymbol(string) uintptr { return 0 }

func fileOf(uintptr) string { return "" }
