package worker

import (
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage"
)

// grant is an admitted job's share of the budget. An estimate cannot know how many
// nodes or clusters the job will find, so the share grows when the job asks for more.
type grant struct {
	worker  *worker
	attempt *storage.Attempt
	advice  string // What to change to need less.

	mu   sync.Mutex // One step asks at a time.
	need need
}

// hold is the job's [allowance.Keeper]. It waits while other work may yet free the memory.
func (g *grant) hold(ctx context.Context, bytes int64) (release func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := g.worker
	defer w.budget.stopWaiting(g)
	for collected := false; ; collected = true {
		heap := heapBytes()
		switch verdict := w.budget.grow(g, heap, bytes); {
		case verdict == granted:
			return func() { w.budget.taken(bytes) }, nil
		case !collected: // Much of the heap may be garbage, or free.
		case verdict == tooLarge:
			// Later steps tend to need more than this one.
			return nil, w.tooLarge(ctx, g.attempt, jobs.Need{Bytes: (heap + bytes) / 4 * 5, Advice: g.advice})
		case verdict == mustYield:
			return nil, waitForMemory(w.budget.total)
		case !sleep(ctx, w.pace.poll):
			return nil, ctx.Err()
		}
		debug.FreeOSMemory()
	}
}

func (g *grant) release() { g.worker.budget.release(g.need) }

// heapBytes is what the whole process has from the system: objects, garbage, free pages and the runtime's own.
func heapBytes() int64 {
	samples := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	runtimemetrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// verdict answers a running job that asks for more memory.
type verdict int

const (
	granted   verdict = iota
	mustWait          // For another job or step to end.
	mustYield         // Another job waits already, and each would hold what the other needs.
	tooLarge          // Even with the worker to itself.
)

// grow promises a job more bytes if they fit beside the heap and earlier promises.
func (b *budget) grow(g *grant, heap, bytes int64) verdict {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case heap+b.promised+bytes <= b.total:
		// What the other jobs were given is taken to be theirs, and the rest this one's.
		more := max(0, heap+b.promised+bytes-b.used)
		b.promised, b.used, g.need.bytes = b.promised+bytes, b.used+more, g.need.bytes+more
		return granted
	case b.large+b.small == 1 && b.promised == 0:
		return tooLarge
	case b.waiting != nil && b.waiting != g && b.promised == 0:
		return mustYield
	case b.waiting == nil:
		b.waiting = g
	}
	return mustWait
}

// draining reports whether a job waits for memory that only small jobs can free. No more
// of them start meanwhile, since they might never stop coming.
func (b *budget) draining() bool {
	return b.waiting != nil && (b.large == 0 || b.large == 1 && b.waiting.need.large)
}

func (b *budget) taken(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.promised -= bytes
}

func (b *budget) stopWaiting(g *grant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == g {
		b.waiting = nil
	}
}
