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

// begin starts a stage that ends when that share of the call is done.
func (p *progress) begin(stage string, until float64) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stage, p.done = stage, p.until
	p.until = max(p.until, until)
	p.span = p.until - p.done
	p.report(p.stage, p.done)
}

// reach reports that a share of the current stage is done, unless more already was.
func (p *progress) reach(share float64) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done = max(p.done, p.until-(1-min(1, share))*p.span)
	p.report(p.stage, p.done)
}

// advance counts a share of the current stage as done.
func (p *progress) advance(share float64) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done = min(p.until, p.done+share*p.span)
	p.report(p.stage, p.done)
}
