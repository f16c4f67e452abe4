package doctest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

// A page is a Markdown file, split into its prose and its Go.
type page struct {
	path   string
	prose  []passage // one a line
	blocks []passage
}

type passage struct {
	line int // of its start, from 1
	text string
}

func manual(t *testing.T) []page {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	var pages []page
	for _, path := range append(paths, filepath.Join(root, "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, parsePage(path, string(text)))
	}
	return pages
}

func parsePage(path, text string) page {
	p := page{path: path}
	var fenced, isGo bool
	for i, line := range strings.Split(text, "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence:
			fenced = !fenced
			if isGo = fenced && language == "go"; isGo {
				p.blocks = append(p.blocks, passage{line: i + 2})
			}
		case isGo:
			p.blocks[len(p.blocks)-1].text += line + "\n"
		case !fenced:
			p.prose = append(p.prose, passage{i + 1, line})
		}
	}
	return p
}
