package terminal

import (
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
)

const progressSteps = 1000

// Progress is a bar that is drawn only on a terminal, and erased when it ends.
type Progress struct{ bar *progressbar.ProgressBar }

// Progress returns a bar that shows nothing until it is first set.
func (p *Printer) Progress() Progress {
	return Progress{progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(p.out),
		progressbar.OptionSetVisibility(p.IsTerminal()),
		progressbar.OptionSetWidth(min(30, max(p.width-45, 5))),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionUseANSICodes(true),
		progressbar.OptionClearOnFinish(),
	)}
}

// Set shows a stage and the share of the whole that is done.
func (p Progress) Set(stage string, done float64) {
	p.bar.Describe(fmt.Sprintf("%-22.22s", Clean(stage)))
	_ = p.bar.Set(min(int(done*progressSteps), progressSteps-1)) // A full bar would end itself.
}

// End erases the bar.
func (p Progress) End() { _ = p.bar.Finish() }
