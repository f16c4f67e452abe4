// Package textfile turns files as editors save them into text with "\n" line
// ends and no byte-order mark.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read decodes all of r, refusing more than limit bytes. A file that is too
// large is refused unread.
func Read(r io.Reader, limit int) (string, error) {
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > int64(limit) {
			return "", tooLarge(limit)
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	return Decode(string(data), limit)
}

// Decode is Read for bytes that are already in memory. Bytes that are not
// UTF-8, such as Latin-1 letters, stay as they are.
func Decode(data string, limit int) (string, error) {
	if len(data) > limit {
		return "", tooLarge(limit)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	s := strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	// C strings that were saved whole end in a NUL, and files that "copy" joined in Ctrl-Z.
	if s = strings.TrimRight(s, "\x00\x1a"); strings.Contains(s, "\x00") {
		return "", errors.New("it holds a NUL byte, so it is binary, or UTF-16 with no byte-order mark; save it as UTF-8")
	}
	return s, nil
}

func tooLarge(limit int) error {
	return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
}
