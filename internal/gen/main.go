// Gen writes the z-prefixed files of the packages api and errors from cl.xml,
// the Khronos registry of the OpenCL API. docs/api.md says where to get it.
//
// Usage, from the module's root:
//
//	go run ./internal/gen -xml cl.xml
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

// registrySHA256 pins the registry: the mapping rules go by parameters' names,
// so what they make of another version needs a review.
const registrySHA256 = "713c629078c0a64468c9233ef9e873177888d8c687c24c37e38fcc456a026446"

func main() {
	log.SetFlags(0)
	log.SetPrefix("gen: ")
	xmlPath := flag.String("xml", os.Getenv("OPENCL_REGISTRY"), "the `path` of cl.xml (default $OPENCL_REGISTRY)")
	root := flag.String("root", ".", "the module's root `folder`")
	flag.Parse()

	files, err := generate(*xmlPath)
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(*root, name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns each file's content by its path in the module.
func generate(xmlPath string) (map[string][]byte, error) {
	if xmlPath == "" {
		return nil, errors.New("name cl.xml with -xml or OPENCL_REGISTRY; docs/api.md says where to get it")
	}
	data, err := os.ReadFile(xmlPath)
	if err != nil {
		return nil, err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); sum != registrySHA256 {
		return nil, fmt.Errorf("%s has SHA-256 %s, not the pinned %s; see docs/api.md", xmlPath, sum, registrySHA256)
	}
	reg, err := parseRegistry(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", xmlPath, err)
	}
	methods, err := reg.methods()
	if err != nil {
		return nil, err
	}

	out := output{}
	constants := reg.constants()
	writeCodes(out, reg)
	writeTypes(out, reg)
	writeConstants(out, constants)
	writeStringers(out, reg, constants)
	writeDriver(out, methods)
	writeEntryPoints(out, methods)
	writeNative(out, methods)
	writePrototypes(out, reg, methods)
	return out.format()
}
