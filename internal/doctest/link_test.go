package doctest

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`^#+ +(.*\S)`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// follow checks that a link in the page at from leads to a file, and to a heading if it names one.
func follow(from, target string) error {
	u, err := url.Parse(target)
	if err != nil || u.IsAbs() {
		return err
	}
	path := from
	if u.Path != "" {
		path = filepath.Join(filepath.Dir(from), u.Path)
	}
	if _, err := os.Stat(path); err != nil || u.Fragment == "" {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for _, line := range parsePage(path, string(text)).prose {
		if m := heading.FindStringSubmatch(line.text); m != nil && anchor(m[1]) == u.Fragment {
			return nil
		}
	}
	return fmt.Errorf("%s has no heading #%s", path, u.Fragment)
}

// anchor returns the name that GitHub gives to a heading.
func anchor(title string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func TestLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		for _, line := range p.prose {
			for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line.text, ""), -1) {
				if err := follow(p.path, m[1]); err != nil {
					t.Errorf("%s:%d: %v", p.path, line.line, err)
				}
			}
		}
	}
}

func TestBrokenLinksAreNoticed(t *testing.T) {
	from := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(from, []byte("## The `api` layer, raw\n```sh\n# comment\n```\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for target, good := range map[string]bool{
		"page.md": true, "#the-api-layer-raw": true, "page.md#the-api-layer-raw": true,
		"absent.md": false, "page.md#absent": false, "#comment": false,
	} {
		if err := follow(from, target); (err == nil) != good {
			t.Errorf("%s: got %v", target, err)
		}
	}
}
