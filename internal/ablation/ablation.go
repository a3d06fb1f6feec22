// Package ablation lets the quality benchmark switch off the optional steps of a
// fit, one at a time, to measure what each is worth. Users cannot reach it.
package ablation

import "sync/atomic"

// Step is an optional step or rule. It is on except during [Step.Without].
type Step struct {
	Name string
	off  atomic.Bool
}

var steps []*Step

// New registers a step. Call it only to initialise a package's variable.
func New(name string) *Step {
	steps = append(steps, &Step{Name: name})
	return steps[len(steps)-1]
}

// Steps lists the steps of all the packages that are linked.
func Steps() []*Step { return steps }

// On reports whether the step is to run.
func (s *Step) On() bool { return !s.off.Load() }

// Without calls run with the step switched off in the whole process.
func (s *Step) Without(run func()) {
	s.off.Store(true)
	defer s.off.Store(false)
	run()
}
