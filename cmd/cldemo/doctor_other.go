//go:build !linux

package main

// deviceAccess has nothing to check: only Linux's device files are known.
func deviceAccess(string) (group string, err error) { return "", nil }
