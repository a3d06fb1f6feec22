package storage

import (
	"fmt"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// BenchmarkJob times a job from submission to its published result.
func BenchmarkJob(b *testing.B) {
	for _, rows := range []int{150, 1_000_000} {
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			h := newHarness(b)
			h.createBlobs("points", rows)
			h.exec(`VACUUM ANALYZE points`)
			h.fit("m", "points")
			h.classify("m", "points")
			n := 0
			for _, job := range []struct {
				name string
				do   func()
			}{
				{"first fit", func() { h.fit(fmt.Sprint("m", n), "points") }},
				{"first classification", func() { h.succeed(h.submit(spec.KindClassify, "m", "points", fmt.Sprintf(`{"into": "c%d"}`, n))) }},
				{"classification of a hundredth", func() {
					h.exec(`UPDATE points SET x = x + 0.001 WHERE id % 100 = 0`)
					h.classify("m", "points")
				}},
				{"classification of most", func() {
					h.exec(`UPDATE points SET x = x + 0.001 WHERE id % 10 < 6`)
					h.classify("m", "points")
				}},
				{"refit", func() { h.fit("m", "points") }},
			} {
				b.Run(job.name, func(b *testing.B) {
					for b.Loop() {
						n++
						job.do()
					}
				})
			}
		})
	}
}
