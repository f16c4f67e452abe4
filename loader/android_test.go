package loader

import (
	"strings"
	"testing"
)

func TestAndroidNamesItsLibraryAndTheManifest(t *testing.T) {
	library := librariesOn("android")[0]
	if advice := new(System).adviceOn("android"); library != "libOpenCL.so" || !strings.Contains(advice, `<uses-native-library android:name="`+library+`"`) {
		t.Errorf("the first library is %s, and the advice: %s", library, advice)
	}
}
