package launcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"unsafe"
)

const (
	mfdCloexec  = 0x1
	mfdExec     = 0x10
	mfdNameMax  = 249
	atEmptyPath = 0x1000
)

// Exec replaces the process with the build that suits the host, and returns
// only on failure. Call it from an init function: those run on the main thread,
// whose parent-death signal and scheduling the program must inherit.
func (p Program) Exec() error {
	a := arches[runtime.GOARCH]
	image, loader := p.Dynamic, a.hostLoader()
	if loader == "" {
		image = p.Static
	}
	f, err := a.memoryFile(filepath.Base(os.Args[0]))
	if err != nil {
		return fmt.Errorf("%w (this program needs Linux 3.19 or later, with executable memory files allowed: see vm.memfd_noexec)", err)
	}
	if _, err := f.WriteString(image); err != nil {
		return err
	}
	if _, err := f.WriteAt([]byte(loader), p.LoaderAt); err != nil {
		return err
	}
	return a.exec(f)
}

func (a arch) memoryFile(name string) (*os.File, error) {
	cname, err := syscall.BytePtrFromString(name[:min(len(name), mfdNameMax)])
	if err != nil {
		return nil, err
	}
	fd, _, errno := syscall.Syscall(a.memfdCreate, uintptr(unsafe.Pointer(cname)), mfdCloexec|mfdExec, 0)
	if errno == syscall.EINVAL { // before Linux 6.3 every memory file is executable, and the flag unknown
		fd, _, errno = syscall.Syscall(a.memfdCreate, uintptr(unsafe.Pointer(cname)), mfdCloexec, 0)
	}
	if errno != 0 {
		return nil, os.NewSyscallError("memfd_create", errno)
	}
	return os.NewFile(fd, "memfd:"+name), nil
}

func (a arch) exec(f *os.File) error {
	defer runtime.KeepAlive(f)
	argv, argErr := syscall.SlicePtrFromStrings(os.Args)
	envv, envErr := syscall.SlicePtrFromStrings(os.Environ())
	if err := errors.Join(argErr, envErr); err != nil {
		return err
	}

	// Go raised the limit on open files at start-up, and only syscall.Exec
	// knows the original. It puts that back even when it fails, as it does here.
	_ = syscall.Exec("", nil, nil)

	var emptyPath byte
	_, _, errno := syscall.Syscall6(a.execveat, f.Fd(), uintptr(unsafe.Pointer(&emptyPath)),
		uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&envv[0])), atEmptyPath, 0)

	// execveat needs no /proc, but emulators such as qemu 7 lack it.
	err := syscall.Exec(fmt.Sprint("/proc/self/fd/", f.Fd()), os.Args, os.Environ())
	return fmt.Errorf("execute %s: execveat: %w; through /proc: %w", f.Name(), errno, err)
}
