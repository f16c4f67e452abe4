package loader

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Driver is a vendor's library that this machine's configuration names.
// It is plain data.
type Driver struct {
	// Source is the .icd file or the environment variable that names the
	// driver. It is empty for NVIDIA's, which is tried although nothing names
	// it, and so may well be absent.
	Source string
	// Library is the driver's file name or path, which [Open] accepts.
	Library string
	// Err says why Source names no library that may be loaded.
	Err error
}

const (
	vendorsVariable   = "OCL_ICD_VENDORS"
	filenamesVariable = "OCL_ICD_FILENAMES"

	// GPU containers get this library from their host, but no .icd file.
	nvidiaLibrary = "libnvidia-opencl.so.1"

	// maxICDSize is ample for one path in any encoding.
	maxICDSize = 16 << 10
)

const hasVendorFolders = runtime.GOOS != "windows" && runtime.GOOS != "darwin" && runtime.GOOS != "ios"

// Drivers lists the drivers that [Open] considers, and loads none of them.
// When OCL_ICD_VENDORS is set, they are those in that folder, that .icd file,
// or that library. Otherwise they are those in the system's vendors folders
// and in OCL_ICD_FILENAMES, and NVIDIA's.
//
// The list is empty on Windows and macOS, where the system alone finds drivers.
func Drivers() []Driver {
	if !hasVendorFolders {
		return nil
	}
	if vendors := os.Getenv(vendorsVariable); vendors != "" {
		return chosenDrivers(vendors)
	}
	var drivers []Driver
	for _, folder := range vendorFolders() {
		drivers = append(drivers, folderDrivers(folder)...)
	}
	for _, name := range filepath.SplitList(os.Getenv(filenamesVariable)) {
		if name = strings.TrimSpace(name); name != "" {
			drivers = append(drivers, newDriver(filenamesVariable, name))
		}
	}
	return append(drivers, Driver{Library: nvidiaLibrary})
}

func vendorFolders() []string {
	if folder := os.Getenv("OPENCL_VENDOR_PATH"); folder != "" { // ocl-icd's setting
		return []string{folder}
	}
	switch runtime.GOOS {
	case "android":
		return []string{"/system/vendor/Khronos/OpenCL/vendors"}
	case "freebsd":
		return []string{"/usr/local/etc/OpenCL/vendors"}
	}
	return []string{"/etc/OpenCL/vendors", "/run/opengl-driver/etc/OpenCL/vendors"} // the second is NixOS's
}

// chosenDrivers reads OCL_ICD_VENDORS as ocl-icd does, except that a bare .icd
// name is never looked up in the working directory.
func chosenDrivers(vendors string) []Driver {
	if info, err := os.Stat(vendors); err == nil && info.IsDir() {
		return folderDrivers(vendors)
	}
	if filepath.Ext(vendors) != ".icd" {
		return []Driver{{Source: vendorsVariable, Library: vendors}}
	}
	if strings.Contains(vendors, "/") {
		return []Driver{fileDriver(vendors)}
	}
	var first Driver
	for _, folder := range vendorFolders() {
		driver := fileDriver(filepath.Join(folder, vendors))
		if !errors.Is(driver.Err, fs.ErrNotExist) {
			return []Driver{driver}
		}
		first = cmp.Or(first, driver)
	}
	return []Driver{first}
}

func folderDrivers(folder string) []Driver {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []Driver{{Source: folder, Err: err}}
	}
	var drivers []Driver
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".icd" {
			drivers = append(drivers, fileDriver(filepath.Join(folder, entry.Name())))
		}
	}
	return drivers
}

func fileDriver(path string) Driver {
	name, err := readICD(path)
	if err != nil {
		return Driver{Source: path, Err: err}
	}
	return newDriver(path, name)
}

func newDriver(source, name string) Driver {
	driver := Driver{Source: source, Library: name}
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		driver.Err = fmt.Errorf("%q depends on the working directory: give an absolute path or a bare file name", name)
	}
	return driver
}

// readICD returns the first line of an .icd file that is not blank.
func readICD(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxICDSize {
		return "", fmt.Errorf("not a text file of at most %d bytes", maxICDSize)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", err
	}
	for _, line := range strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }) {
		if name := strings.TrimSpace(line); name != "" {
			return name, nil
		}
	}
	return "", errors.New("the file is empty: it should hold the name of the driver's library")
}
