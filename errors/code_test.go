package errors

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryCodeHasANameAndAMeaning(t *testing.T) {
	core := 0
	for code, name := range names {
		if -1000 < code && code < 0 {
			core++
		}
		if want := fmt.Sprintf("%s (%d): %s", name, int32(code), meanings[code]); meanings[code] == "" || !strings.HasPrefix(code.Error(), want) {
			t.Errorf("%s reads %q", name, code.Error())
		}
	}
	if core != 62 || len(meanings) != len(names) {
		t.Errorf("%d core codes, want 62; %d meanings for %d names", core, len(meanings), len(names))
	}
}
