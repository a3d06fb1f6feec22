package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// A large heap is mostly numbers, which cost little to collect, so it may grow by only this percentage in between.
	gcPercent = 20
	// A small one may grow by this many bytes. By a fifth, it would be collected hundreds of times a second.
	gcLeastGrowth = 16 << 20
)

// paceCollections sets the collector's percentage, and does so again after each collection.
func paceCollections() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const smallestHeap = 4 << 20 // The runtime takes no heap to be smaller.
	debug.SetGCPercent(max(gcPercent, int(100*gcLeastGrowth/max(smallestHeap, live[0].Value.Uint64()))))
	// A pointer is never allocated together with other values, which would delay its cleanup.
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollections() }, struct{}{})
}
