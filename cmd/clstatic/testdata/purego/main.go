// This program imports purego itself, so no build tag of ours makes it static.
package main

import _ "github.com/ebitengine/purego"

func main() {}
