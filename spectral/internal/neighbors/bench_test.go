package neighbors

import "testing"

// BenchmarkIndex times the three stages of a fit on 20,000 rows, and reports their recall.
func BenchmarkIndex(b *testing.B) {
	const indexed, queried = 20000, 8192
	const n = indexed + queried
	for _, e := range append(examples(n),
		example{"8 columns", Metric{}, blobs(n, 8)},
		example{"16 columns", Metric{}, blobs(n, 16)},
		example{"768 columns", Metric{Name: cosine}, blobs(n, 768)},
		example{"long texts", Metric{Name: edit}, words(n, 200)},
	) {
		b.Run(e.name, func(b *testing.B) { benchmarkStages(b, e.metric, e.rows[:indexed], e.rows[indexed:]) })
	}
}

func benchmarkStages(b *testing.B, m Metric, rows, queries list) {
	b.Helper()
	var x *Index
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			x = mustBuild(b, rows, Config{Metric: m})
		}
	})
	if x == nil {
		x = mustBuild(b, rows, Config{Metric: m})
	}
	b.Run("self", func(b *testing.B) {
		var l Lists
		for b.Loop() {
			l = mustSelf(b, x, 30)
		}
		b.ReportMetric(recall(m, rows, nil, l, 20), "recall")
	})
	b.Run("search", func(b *testing.B) {
		s := x.NewSearcher(8, nil)
		for b.Loop() {
			for lo := 0; lo < len(queries); lo += x.Grain(len(queries)) {
				s.Search(queries, lo, min(lo+x.Grain(len(queries)), len(queries)))
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(queries)), "ns/query")
		b.ReportMetric(recall(m, rows, queries[:40], s.Search(queries, 0, 40), 40), "recall")
	})
}
