package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

// printVersion names the build: the release, or else the module version, which
// the go command derives from the commit.
func (a *app) printVersion() error {
	build := struct {
		Version string `json:"version"`
		Go      string `json:"go"`
		Target  string `json:"target"`
	}{version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		build.Version = info.Main.Version
	}
	if a.json {
		return a.printJSON(build)
	}
	_, err := fmt.Fprintln(a.stdout, "cldemo", build.Version, build.Go, build.Target)
	return err
}
