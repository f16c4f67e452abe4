package profile

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/opencl/opencl/internal/atomicfile"
)

// TracePath returns the file that a user's path means: "{pid}" stands for the process's ID, and
// a relative path is taken from the present folder. It fails if that file cannot be written.
func TracePath(path string) (string, error) {
	path = strings.ReplaceAll(path, "{pid}", strconv.Itoa(os.Getpid()))
	if err := atomicfile.Check(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// A saved is a trace file as this process left it.
type saved struct {
	info    fs.FileInfo
	dropped int64
}

var files struct {
	sync.Mutex
	saved []saved
}

// Save writes the trace to a file. If another recorder of this process has saved its own
// there, it adds to that, so that the file shows every context. Any other file is replaced.
func (r *Recorder) Save(path string) error {
	files.Lock()
	defer files.Unlock()
	var dropped int64
	var err error
	if old, ok := takeSavedLocked(path); ok {
		dropped, err = r.addTo(path, old)
	} else {
		err = atomicfile.Write(path, func(w io.Writer) (err error) {
			dropped, err = r.write(w, traceHead, 0)
			return err
		})
	}
	if info, statErr := os.Stat(path); err == nil && statErr == nil && info.Mode().IsRegular() {
		files.saved = append(files.saved, saved{info, dropped})
	}
	return err
}

// takeSavedLocked forgets the file at path, and reports whether it is still as this process left it.
func takeSavedLocked(path string) (saved, bool) {
	info, err := os.Stat(path)
	i := slices.IndexFunc(files.saved, func(s saved) bool { return err == nil && os.SameFile(s.info, info) })
	if i < 0 {
		return saved{}, false
	}
	old := files.saved[i]
	files.saved = slices.Delete(files.saved, i, i+1)
	return old, old.info.Size() == info.Size() && old.info.ModTime().Equal(info.ModTime())
}

// addTo writes over the file's tail, so that a program with many contexts does not write each
// again and again. If that fails, as on a full disk, it puts the old tail back.
func (r *Recorder) addTo(path string, old saved) (dropped int64, err error) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	tail := traceTail(old.dropped)
	at := old.info.Size() - int64(len(tail))
	if dropped, err = r.write(io.NewOffsetWriter(f, at), ",", old.dropped); err != nil {
		_, _ = f.WriteAt([]byte(tail), at)
		_ = f.Truncate(old.info.Size())
	}
	return dropped, cmp.Or(err, f.Close())
}
