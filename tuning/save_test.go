package tuning_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/opencl/opencl/tuning"
)

func TestLoadReadsWhatSaveWrote(t *testing.T) {
	declare := func() *tuning.Config {
		c, err := tuning.New(tuning.Size{Name: "main.a--b"}, tuning.Size{Name: "größe", Macro: "SIZE", Class: tuning.Threshold},
			tuning.Size{Name: "untouched", Value: 3}, tuning.Size{Name: "tile", Class: tuning.TileSize})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	saved, loaded, path := declare(), declare(), filepath.Join(t.TempDir(), "best.tuning")
	for _, s := range []string{"größe=0", "main.a--b=9223372036854775807", "default_grid_size=7", "default_tile_size=8", "default_threshold=1",
		"default_reg_tile_size=2", "default_thread_block_size=64"} {
		if err := saved.Set(s); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(saved.Clone().Set("tile=2"), saved.Save(path, "a device\ntile=1\rtile=1"), loaded.Load(path)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(loaded.Settings(), saved.Settings()) {
		t.Errorf("loaded %v, want %v", loaded.Settings(), saved.Settings())
	}
	const want = "-- a device\n-- tile=1\n-- tile=1\ndefault_group_size=64\ndefault_num_groups=7\ndefault_tile_size=8\n" +
		"default_reg_tile_size=2\ndefault_threshold=1\nmain.a--b=9223372036854775807\ngröße=0\n"
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("the file holds:\n%s\nwant:\n%s", got, want)
	}
}

func TestSaveRefusesWhatLoadWouldMisread(t *testing.T) {
	c, err := tuning.New(tuning.Size{Name: "\u00a0n", Macro: "N"})
	if err = errors.Join(err, c.Apply(tuning.Setting{Name: "\u00a0n", Value: 1})); err != nil {
		t.Fatal(err)
	}
	if c.Save(filepath.Join(t.TempDir(), "f")) == nil {
		t.Error("it was saved")
	}
}
