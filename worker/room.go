package worker

import (
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const programMemory = 16 << 20

// memoryLimit returns the bytes that the process may use: the least of what
// was asked for (unless zero), the cgroup's limit and the machine's memory.
func memoryLimit(asked int64) int64 {
	limit := int64(1) << 60
	if asked > 0 {
		limit = asked
	}
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil && bytes > 0 && bytes < uint64(limit) {
			limit = int64(bytes)
		}
	}
	return limit
}

// limitHeap has the garbage collector work harder near the limit, where it
// would otherwise let the heap double. A lower GOMEMLIMIT stands.
func limitHeap(limit int64) (restore func()) {
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, limit-limit/8))
	return func() { debug.SetMemoryLimit(before) }
}

// budgetOf returns the share of a limit that large jobs may take together. The
// rest is for the program, for garbage and for a small job.
func budgetOf(limit int64) int64 { return limit - limit/8 - programMemory }

// limitFor returns a limit whose budget has room for so many bytes, and for
// the rounding of both figures in a message.
func limitFor(bytes int64) int64 { return (bytes + programMemory) / 4 * 5 }

// need is what a job asks of a worker.
type need struct {
	bytes int64
	large bool // It takes more than a moment, so others should not wait behind it.
}

// room accounts for the memory and the slots that admitted jobs hold. Large
// jobs leave one slot free, and some memory, so that small ones keep flowing.
type room struct {
	budget   int64
	maxLarge int

	mu           sync.Mutex
	used         int64
	large, small int
}

func newRoom(budget int64, slots int) *room {
	return &room{budget: budget, maxLarge: max(1, slots-1)}
}

// admit takes what a job needs, if that is free, until it is given to release.
func (r *room) admit(n need) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	fits := r.used+n.bytes <= r.budget
	switch {
	case n.large && (fits || r.large == 0) && r.large < r.maxLarge:
		// The first does not wait for small jobs, which may never stop coming:
		// they end before it has taken much.
		r.large++
	case !n.large && (fits || r.small == 0):
		r.small++
	default:
		return false
	}
	r.used += n.bytes
	return true
}

func (r *room) release(n need) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.used -= n.bytes
	if n.large {
		r.large--
	} else {
		r.small--
	}
}

// free returns the most that a large job could be given now.
func (r *room) free() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.large {
	case 0:
		return r.budget
	case r.maxLarge:
		return 0
	}
	return max(0, r.budget-r.used)
}

// idle reports whether no large job keeps the cores busy.
func (r *room) idle() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.large == 0
}
