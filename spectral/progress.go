package spectral

import "sync"

// progress reports stages to Options.Progress. A nil one reports nothing.
type progress struct {
	report func(stage string, done float64)

	mu          sync.Mutex
	stage       string
	done, until float64
	span        float64
}

func newProgress(o Options) *progress {
	if o.Progress == nil {
		return nil
	}
	return &progress{report: o.Progress}
}

// update makes a change and reports it.
func (p *progress) update(change func()) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		change()
		p.report(p.stage, p.done)
	}
}

// begin starts a stage that ends when that share of the call is done.
func (p *progress) begin(stage string, until float64) {
	p.update(func() { p.stage, p.done, p.until, p.span = stage, p.until, max(p.until, until), max(0, until-p.until) })
}

// reach reports that a share of the current stage is done, unless more already was.
func (p *progress) reach(share float64) {
	p.update(func() { p.done = max(p.done, p.until-(1-min(1, share))*p.span) })
}

// advance counts a share of the current stage as done.
func (p *progress) advance(share float64) {
	p.update(func() { p.done = min(p.until, p.done+share*p.span) })
}
