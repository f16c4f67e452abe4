package algo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
)

var fragmentName = regexp.MustCompile(`<fragment (\d+)>`)

// explain turns a failed build into an error about the user's text. It builds
// that alone, since one missing brace would fill the log with the template.
func (u *userCode) explain(c *cl.Context, d *cl.Device, err error) error {
	var failure *cl.BuildError
	if len(u.labels) == 0 || !errors.As(err, &failure) && !errors.Is(err, cl.ErrInvalid) {
		return err
	}
	alone, aloneErr := u.build(c, d, "kernel void algo_nothing(global int *x) {}", "")
	if alone.Release(); aloneErr != nil {
		err = aloneErr
	}
	var all, blamed []string
	for i, text := range u.fragments {
		if u.labels[i] != "" {
			all = append(all, fmt.Sprintf("the %s `%s`", u.labels[i], text))
		}
	}
	if errors.As(err, &failure) {
		renamed := *failure
		renamed.Log = fragmentName.ReplaceAllStringFunc(failure.Log, func(name string) string {
			var number int
			_, _ = fmt.Sscanf(name, "<fragment %d>", &number) // the pattern has matched
			if label := u.labels[number-1]; label != "" {
				blamed = append(blamed, fmt.Sprintf("the %s `%s`", label, u.fragments[number-1]))
				return label
			}
			for i := number - 2; i > 0; i-- {
				if u.labels[i] != "" {
					return "after the " + u.labels[i]
				}
			}
			return "declarations"
		})
		err = &renamed
	}
	if len(blamed) > 0 {
		all = blamed[:1]
	} else if aloneErr == nil {
		return err
	}
	return clerrors.Invalidf("cannot compile %s: %w", strings.Join(slices.Compact(all), " or "), err)
}
