// Package progcache keeps compiled programs in a folder, one file for each.
//
// Files appear by rename and carry their key and a checksum, so any number of
// processes can share a folder with no lock, and a damaged file is a miss.
package progcache

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Key names an entry.
type Key [sha256.Size]byte

// NewKey returns the key of an entry that depends on parts.
func NewKey(parts ...string) Key {
	size := len(magic)
	for _, part := range parts {
		size += len(part) + 10
	}
	buffer := append(make([]byte, 0, size), magic...)
	for _, part := range parts {
		buffer = append(append(strconv.AppendInt(buffer, int64(len(part)), 10), ':'), part...)
	}
	return sha256.Sum256(buffer)
}

// A Cache is a folder of entries. It is safe for concurrent use.
type Cache struct {
	Dir     string
	MaxSize int64 // of all entries together, in bytes
}

const (
	entrySuffix = ".program"
	// A hit renews an entry's time only this often, to spare most hits a write.
	renewAfter = time.Minute
	// A temporary file this old has lost its writer.
	abandonAfter = time.Hour
	// Each Put looks at every entry, which must stay quick beside a build.
	maxEntries = 2000
)

func (c Cache) path(key Key) string {
	return filepath.Join(c.Dir, hex.EncodeToString(key[:])+entrySuffix)
}

// Get returns what Put stored under key. If there is no entry, the error
// matches fs.ErrNotExist.
func (c Cache) Get(key Key) ([]byte, error) {
	path := c.path(key)
	f, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // Only read.
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	// An entry is code that this process will run.
	if !info.Mode().IsRegular() || !private(info) || info.Size() > min(c.MaxSize, maxEntry) {
		return nil, fmt.Errorf("%s is too large, or is not a file that only this user can write", path)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	payload, err := Unseal(key, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if now := time.Now(); now.Sub(info.ModTime()).Abs() > renewAfter {
		_ = os.Chtimes(path, now, now) // a read-only cache still serves
	}
	return payload, nil
}

// Put stores the result of produce under key, then removes the least recently
// used entries that no longer fit. produce may be slow, so it is called only if
// the folder takes a file.
func (c Cache) Put(key Key, produce func() ([]byte, error)) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	path := c.path(key)
	f, err := os.CreateTemp(c.Dir, filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	// There is no Sync: what a crash leaves of the file fails its checksum.
	if err = errors.Join(c.write(f, key, produce), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, remove(f.Name()))
	}
	return c.Trim(c.MaxSize)
}

func (c Cache) write(w io.Writer, key Key, produce func() ([]byte, error)) error {
	payload, err := produce()
	if err != nil {
		return err
	}
	data := Seal(key, payload)
	if limit := min(c.MaxSize, maxEntry); int64(len(data)) > limit {
		return fmt.Errorf("an entry of %d bytes is over the limit of %d", len(data), limit)
	}
	_, err = w.Write(data)
	return err
}

// Usage returns the number of entries and their bytes.
func (c Cache) Usage() (entries int, size int64, err error) {
	files, _, err := c.list()
	for _, f := range files {
		size += f.Size()
	}
	return len(files), size, err
}

// Trim removes the least recently used entries until at most keep bytes, and
// 2,000 entries, remain. It never touches a file that the cache did not make.
func (c Cache) Trim(keep int64) error {
	files, doomed, err := c.list()
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, f := range files {
		if keep -= max(f.Size(), 1); keep < 0 || i >= maxEntries {
			doomed = append(doomed, f)
		}
	}
	for _, f := range doomed {
		err = cmp.Or(err, remove(filepath.Join(c.Dir, f.Name())))
	}
	return err
}

// list returns the entries, and the temporary files of writers that died.
func (c Cache) list() (entries, abandoned []fs.FileInfo, err error) {
	files, err := os.ReadDir(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, f := range files {
		name, rest, ours := strings.Cut(f.Name(), entrySuffix)
		if key, err := hex.DecodeString(name); err != nil || len(key) != len(Key{}) || !ours || f.IsDir() {
			continue
		}
		switch info, err := f.Info(); {
		case err != nil: // another process has removed it
		case rest == "":
			entries = append(entries, info)
		case time.Since(info.ModTime()) > abandonAfter:
			abandoned = append(abandoned, info)
		}
	}
	return entries, abandoned, err
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
