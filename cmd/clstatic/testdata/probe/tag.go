//go:build mine

package main

func init() { tag = "tagged" }
