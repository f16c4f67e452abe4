package main

import (
	"flag"
	"fmt"

	"github.com/opencl/opencl/cl"
)

func cacheCommand(flags *flag.FlagSet) action {
	empty := flags.Bool("clear", false, "remove every entry")
	return func(a *app, _ []string) error {
		cache := cl.DefaultCache()
		if *empty {
			if err := cache.Clear(); err != nil {
				return fmt.Errorf("clearing the cache: %w", err)
			}
		}
		entries, size, err := cache.Usage()
		switch {
		case err != nil:
			return fmt.Errorf("reading the cache: %w", err)
		case a.json:
			return a.printJSON(map[string]any{"folder": cache.Dir, "entries": entries, "bytes": size, "max_bytes": cache.MaxSize})
		case cache.Dir == "":
			fmt.Fprintln(a.stdout, "The cache is off; OPENCL_CACHE_DIR can name a folder for it.")
		default:
			fmt.Fprintf(a.stdout, "folder   %s\nentries  %d\nsize     %s of %s\n", cache.Dir, entries, byteSize(size), byteSize(cache.MaxSize))
		}
		return nil
	}
}
