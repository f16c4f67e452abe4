package tuner

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/tuning"
)

// A Status says how a candidate fared.
type Status int

// The statuses. Only a candidate that has Passed has a time.
const (
	NotTried    Status = iota // the search ended first
	Passed                    // its results were right
	BuildFailed               // the job's Build returned an error
	TooLarge                  // a size is above the device's limit for its class
	RunFailed                 // the job's Run or the queue returned an error, as for a work-group that is too large
	WrongResult               // the job's Check returned an error
)

var statusNames = [...]string{"not tried", "passed", "does not build", "exceeds the device", "fails to run", "gives a wrong result"}

// String returns the status in words, such as "does not build".
func (s Status) String() string {
	if s < 0 || int(s) >= len(statusNames) {
		return fmt.Sprintf("Status(%d)", int(s))
	}
	return statusNames[s]
}

// A Result is what became of one candidate.
type Result struct {
	Candidate Candidate
	Status    Status
	Err       error // why it failed

	Time  time.Duration // the median of a run, by the host's clock
	Noise time.Duration // how far the true median may be from Time, with about 95% confidence
	Runs  int           // how many were timed
}

// A Ranking is the outcome of a search.
type Ranking struct {
	// Results has the candidates that passed, from the fastest to the slowest.
	// Those that failed follow, and then those that were not tried.
	Results []Result
	// Best is the job's Sizes with the values of the winner, which is Results[0].
	// It is ready for cl.Tune and for Save. It is nil if no candidate passed.
	Best *tuning.Config
}

// String returns a table with a line for each candidate that was tried.
func (r Ranking) String() string {
	if len(r.Results) == 0 {
		return ""
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "candidate\ttime\tnoise\truns\tagainst the best")
	untried := 0
	for _, c := range r.Results {
		switch c.Status {
		case NotTried:
			untried++
		case Passed:
			t := float64(max(c.Time, 1))
			noise := "unknown"
			if c.Runs > 1 {
				noise = fmt.Sprintf("±%.1f%%", 100*float64(c.Noise)/t)
			}
			fmt.Fprintf(table, "%v\t%v\t%s\t%d\t%.2f×\n",
				c.Candidate, rounded(c.Time), noise, c.Runs, t/float64(max(r.Results[0].Time, 1)))
		default:
			fmt.Fprintf(table, "%v\t%v: %s\n", c.Candidate, c.Status, reason(c.Err))
		}
	}
	_ = table.Flush() // a Builder does not fail
	if untried > 0 {
		fmt.Fprintf(&text, "%d of %d candidates were not tried\n", untried, len(r.Results))
	}
	return text.String()
}

// reason returns one line of an error. For a failed build that is the compiler's first complaint.
func reason(err error) string {
	first, rest, _ := strings.Cut(fmt.Sprint(err), "\n")
	if errors.As(err, new(*clerrors.BuildError)) && rest != "" {
		first, _, _ = strings.Cut(rest, "\n")
	}
	return strings.Join(strings.Fields(first), " ")
}

// rounded keeps four digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 10_000 {
		unit *= 10
	}
	return d.Round(unit)
}
