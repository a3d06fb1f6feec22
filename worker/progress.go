package worker

import (
	"cmp"
	"sync"
	"time"
)

// stageStarting is the stage of an attempt that has reported none yet.
const stageStarting = "starting"

// progress is where an attempt is, and how long each stage has taken.
type progress struct {
	mu     sync.Mutex
	stage  string
	done   float64
	since  time.Time
	stages map[string]time.Duration
}

func (p *progress) set(stage string, done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.stage == "" {
		p.stages = make(map[string]time.Duration)
	} else {
		p.stages[p.stage] += now.Sub(p.since)
	}
	p.stage, p.done, p.since = stage, done, now
}

func (p *progress) now() (stage string, done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.stage, stageStarting), p.done
}

// spent returns the time of each stage, once the last has ended.
func (p *progress) spent() map[string]time.Duration {
	p.set(p.now())
	return p.stages
}
