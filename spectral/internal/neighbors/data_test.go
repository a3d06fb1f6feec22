package neighbors

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// list is rows in memory.
type list [][]float64

func (l list) Dims() (rows, columns int) {
	if slices.ContainsFunc(l[:min(len(l), 8)], func(row []float64) bool { return len(row) != len(l[0]) }) {
		return len(l), 0
	}
	return len(l), len(l[0])
}

func (l list) Row(i int, _ []float64) []float64 { return l[i] }

func (l list) mapped(f func(v float64) float64) list {
	out := make(list, len(l))
	for i, row := range l {
		for _, v := range row {
			out[i] = append(out[i], f(v))
		}
	}
	return out
}

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }

// blobs are ten unit Gaussians that overlap. Row i is in blob i % 10.
func blobs(n, columns int) list {
	r, rows := random(1), make(list, n+10)
	for i := range rows {
		rows[i] = make([]float64, columns)
		for j := range rows[i] {
			if i < 10 {
				rows[i][j] = 1.3 * r.NormFloat64()
			} else {
				rows[i][j] = rows[i%10][j] + r.NormFloat64()
			}
		}
	}
	return rows[10:]
}

// lifted maps rows into more columns and adds a little noise.
func lifted(rows list, columns int) list {
	r, out := random(2), make(list, len(rows))
	axes := blobs(len(rows[0]), columns).mapped(func(float64) float64 { return r.NormFloat64() })
	for i, row := range rows {
		out[i] = make([]float64, columns)
		for j := range out[i] {
			out[i][j] = 0.05 * r.NormFloat64()
			for a, v := range row {
				out[i][j] += v * axes[a][j]
			}
		}
	}
	return out
}

// words are copies of 40 random words, with about one letter in five changed, added or dropped.
func words(n, length int) list {
	r, rows := random(3), make(list, n+40)
	letter := func() float64 { return float64('a' + r.IntN(26)) }
	for i := range rows {
		if i < 40 {
			for range length/2 + r.IntN(length) {
				rows[i] = append(rows[i], letter())
			}
			continue
		}
		for _, c := range rows[i%40] {
			switch r.IntN(15) {
			case 0:
				rows[i] = append(rows[i], letter())
			case 1:
				rows[i] = append(rows[i], c, letter())
			case 2:
			default:
				rows[i] = append(rows[i], c)
			}
		}
	}
	return rows[40:]
}

// notAMetric breaks the triangle inequality.
func notAMetric(a, b []float64) float64 { return math.Pow(straightLine(a, b), 3) }

type example struct {
	name   string
	metric Metric
	rows   list
}

// examples has n rows for each kind of search.
func examples(n int) []example {
	flat, tall := blobs(n, 2), blobs(n, 12)
	return []example{
		{"line", Metric{}, blobs(n, 1)},
		{"plane", Metric{Name: euclidean}, flat},
		{"lattice", Metric{}, blobs(n, 6).mapped(math.Round)},
		{euclidean, Metric{Name: euclidean}, tall},
		{manhattan, Metric{Name: manhattan}, tall},
		{chebyshev, Metric{Name: chebyshev}, tall},
		{cosine, Metric{Name: cosine}, tall},
		{correlation, Metric{Name: correlation}, tall},
		{haversine, Metric{Name: haversine}, flat.mapped(func(v float64) float64 { return 15 * v })},
		{hamming, Metric{Name: hamming}, blobs(n, 70).mapped(func(v float64) float64 { return math.Round(v / 3) })},
		{jaccard, Metric{Name: jaccard}, blobs(n, 70).mapped(func(v float64) float64 { return max(0, v-1.5) })},
		{edit, Metric{Name: edit}, words(n, 12)},
		{"function", Metric{Func: notAMetric}, blobs(n, 5)},
	}
}

// skipIfShort leaves out comparisons with brute force, which crawl under the race detector.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow; runs without -short")
	}
}

func mustBuild(t testing.TB, rows Rows, c Config) *Index {
	t.Helper()
	x, err := Build(t.Context(), rows, c)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func mustSelf(t testing.TB, x *Index, k int) Lists {
	t.Helper()
	l, err := x.Self(t.Context(), k)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func search(x *Index, queries list, k int) Lists {
	return x.NewSearcher(k, nil).Search(queries, 0, len(queries))
}

// bruteForce ranks all rows but skip.
func bruteForce(m Metric, rows list, query []float64, skip int) []candidate {
	var all []candidate
	for j, row := range rows {
		if j != skip {
			all = append(all, candidate{distance: m.Distance(query, row), id: int32(j)})
		}
	}
	sortCandidates(all)
	return all
}

// recall is the share of the listed rows that are among the true nearest, or tied
// with them, for some of the queries. No queries means the rows themselves.
func recall(m Metric, rows, queries list, l Lists, tried int) float64 {
	self := queries == nil
	if self {
		queries = rows
	}
	found, sample := 0, spaced(len(queries), tried)
	for _, q := range sample {
		skip := -1
		if self {
			skip = int(q)
		}
		last := bruteForce(m, rows, queries[q], skip)[l.K-1].distance
		index, distance := l.row(int(q))
		if !self && distance[0] == 0 && m.Distance(queries[q], rows[index[0]]) == 0 {
			found += l.K // Nothing more is promised.
			continue
		}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(index))) {
			if int(id) != skip && m.Distance(queries[q], rows[id]) <= last*(1+1e-5) {
				found++
			}
		}
	}
	return float64(found) / float64(len(sample)*l.K)
}
