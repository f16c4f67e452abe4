package progcache_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/opencl/opencl/internal/progcache"
)

func Example() {
	dir, err := os.MkdirTemp("", "cache")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // A temporary folder.
	cache, key := progcache.Cache{Dir: dir, MaxSize: 1 << 20}, progcache.NewKey("driver 1.0", "source")
	err = cache.Put(key, func() ([]byte, error) { return []byte("binary"), nil })
	fmt.Println(err)
	payload, err := cache.Get(key)
	fmt.Println(string(payload), err)
	// Output:
	// <nil>
	// binary <nil>
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCache(t *testing.T) progcache.Cache {
	return progcache.Cache{Dir: filepath.Join(t.TempDir(), "new folder"), MaxSize: 3500}
}

// put stores 1000 bytes under name, and returns the entry's path.
func put(t *testing.T, c progcache.Cache, name string) string {
	t.Helper()
	key := progcache.NewKey(name)
	if err := c.Put(key, func() ([]byte, error) { return bytes.Repeat([]byte(name), 1000), nil }); err != nil {
		t.Error(err)
	}
	return filepath.Join(c.Dir, fmt.Sprintf("%x.program", key))
}

func has(c progcache.Cache, name string) bool {
	payload, err := c.Get(progcache.NewKey(name))
	return err == nil && bytes.Equal(payload, bytes.Repeat([]byte(name), 1000))
}

func age(t *testing.T, path string, hours int) {
	then := time.Now().Add(-time.Duration(hours) * time.Hour)
	check(t, os.Chtimes(path, then, then))
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	if progcache.NewKey("ab", "c") == progcache.NewKey("a", "bc") || progcache.NewKey("a") == progcache.NewKey("a", "") {
		t.Error("different parts have one key")
	}
}

func TestEveryCutAndFlippedBitIsNoticed(t *testing.T) {
	key := progcache.NewKey("a")
	data := progcache.Seal(key, []byte("the payload"))
	for i := range 8 * len(data) {
		flipped := slices.Clone(data)
		flipped[i/8] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, data[:i/8]} {
			if _, err := progcache.Unseal(key, damaged); !errors.Is(err, progcache.ErrDamaged) {
				t.Fatalf("at bit %d: %v", i, err)
			}
		}
	}
	if _, err := progcache.Unseal(progcache.NewKey("b"), data); !errors.Is(err, progcache.ErrForeign) {
		t.Errorf("under another key: %v", err)
	}
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	c := newCache(t)
	for i, name := range []string{"a", "b", "c"} {
		age(t, put(t, c, name), 5-i)
	}
	has(c, "a")
	put(t, c, "d")
	if !has(c, "a") || has(c, "b") || !has(c, "c") || !has(c, "d") {
		t.Error("b, and only b, should have gone")
	}
	if n, size, err := c.Usage(); n != 3 || size < 3000 || size > c.MaxSize || err != nil {
		t.Errorf("usage: %d entries, %d bytes, %v", n, size, err)
	}
}

func TestTrimRemovesOnlyItsOwnFiles(t *testing.T) {
	c := newCache(t)
	entry := put(t, c, "a")
	kept := []string{entry + ".writing", filepath.Join(c.Dir, "mine.program")}
	for _, path := range append(kept, entry+".abandoned") {
		check(t, os.WriteFile(path, []byte("x"), 0o600))
	}
	age(t, entry+".abandoned", 2)
	age(t, kept[1], 2)
	check(t, c.Trim(0))
	slices.Sort(kept)
	if left, _ := filepath.Glob(filepath.Join(c.Dir, "*")); !slices.Equal(left, kept) {
		t.Errorf("left %q, want %q", left, kept)
	}
}

func TestFailedPutLeavesNothing(t *testing.T) {
	c := newCache(t)
	for _, produce := range []func() ([]byte, error){
		func() ([]byte, error) { return nil, fs.ErrInvalid },
		func() ([]byte, error) { return make([]byte, c.MaxSize), nil },
	} {
		err := c.Put(progcache.NewKey("a"), produce)
		if left, _ := os.ReadDir(c.Dir); err == nil || len(left) > 0 {
			t.Errorf("error %v, files %v", err, left)
		}
	}
}

func TestEntriesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	c := newCache(t)
	entry := put(t, c, "a")
	for _, path := range []string{c.Dir, entry} {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
	check(t, os.Chmod(entry, 0o666))
	if has(c, "a") {
		t.Error("an entry that anyone can write is trusted")
	}
	if os.Chown(put(t, c, "b"), 12345, -1) == nil && has(c, "b") {
		t.Error("another user's entry is trusted")
	}
}

func TestReadersNeverSeeAPartialEntry(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file that is open cannot be replaced")
	}
	c := newCache(t)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 20 {
				if put(t, c, "a"); !has(c, "a") {
					t.Error("a miss")
				}
			}
		})
	}
	all.Wait()
}

type record struct {
	name  string
	flag  bool
	kind  uint8
	parts [][]byte
}

func (r *record) visit(c *progcache.Codec) {
	progcache.String(c, &r.name)
	progcache.Bool(c, &r.flag)
	progcache.Int(c, &r.kind)
	progcache.Slice(c, &r.parts, progcache.Bytes)
}

func FuzzEntry(f *testing.F) {
	key := progcache.NewKey()
	seed := progcache.Encode((&record{"k", true, 200, [][]byte{{1, 2}, nil}}).visit)
	f.Add(seed)
	f.Add(progcache.Seal(key, seed))
	f.Add([]byte("\x00\x00\x00\xff\xff\xff\xff\x07"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if payload, err := progcache.Unseal(key, data); err == nil && !bytes.Equal(progcache.Seal(key, payload), data) {
			t.Error("accepted what Seal would not have written")
		}
		var first, second record
		if progcache.Decode(data, first.visit) != nil {
			return
		}
		if err := progcache.Decode(progcache.Encode(first.visit), second.visit); err != nil || fmt.Sprint(first) != fmt.Sprint(second) {
			t.Errorf("%v came back as %v, %v", first, second, err)
		}
	})
}
