package neighbors

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

// checkLists checks that each list is in order and has the distances of its rows.
func checkLists(t *testing.T, m Metric, rows, queries list, l Lists) {
	t.Helper()
	for _, q := range spaced(len(queries), 100) {
		index, distance := l.row(int(q))
		if !slices.IsSorted(distance) {
			t.Fatalf("query %d: distances %v are out of order", q, distance)
		}
		for j, id := range index {
			if want := m.Distance(queries[q], rows[id]); !scalar.EqualWithinAbsOrRel(distance[j], want, 1e-4*distance[l.K-1], 1e-4) {
				t.Fatalf("query %d: row %d is listed at %v, want %v", q, id, distance[j], want)
			}
		}
	}
}

func TestEveryDistanceFindsItsNeighbors(t *testing.T) {
	skipIfShort(t)
	for _, e := range examples(4200) {
		t.Run(e.name, func(t *testing.T) {
			rows, queries := e.rows[:4000], e.rows[4000:]
			x := mustBuild(t, rows, Config{Metric: e.metric})
			self, found := mustSelf(t, x, 30), search(x, queries, 8)
			checkLists(t, e.metric, rows, rows, self)
			checkLists(t, e.metric, rows, queries, found)
			want := 0.93
			if _, columns := rows.Dims(); columns == 1 || columns == 2 {
				want = 1
			}
			if a, b := recall(e.metric, rows, nil, self, 20), recall(e.metric, rows, queries, found, 40); a < want || b < want {
				t.Errorf("recall is %.3f in Self and %.3f in Search, want %v", a, b, want)
			}
			own := search(x, rows[:500], 3)
			for i := range 500 {
				if index, distance := own.row(i); distance[0] != 0 || e.metric.Distance(rows[i], rows[index[0]]) != 0 {
					t.Fatalf("row %d finds %v at %v, and not itself", i, index, distance)
				}
			}
			if got, want := x.Between(3, 1234), e.metric.Distance(rows[3], rows[1234]); !scalar.EqualWithinRel(got, want, 1e-5) {
				t.Errorf("Between = %v, want %v", got, want)
			}
			if !slices.Equal(slices.Sorted(slices.Values(x.Order())), seq.UpTo[int32](len(rows))) {
				t.Error("Order is not a permutation")
			}
		})
	}
}

func TestPreciseSelfIsBruteForce(t *testing.T) {
	skipIfShort(t)
	for _, e := range examples(600) {
		x := mustBuild(t, e.rows, Config{Metric: e.metric, Precise: true})
		for _, k := range []int{3, 100} {
			self := mustSelf(t, x, k)
			for _, i := range spaced(len(e.rows), 40) {
				index, distance := self.row(int(i))
				for j, want := range bruteForce(e.metric, e.rows, e.rows[i], int(i))[:k] {
					if index[j] != want.id || distance[j] != want.distance {
						t.Fatalf("%s, k = %d: row %d has %d at %v in place %d, want %+v", e.name, k, i, index[j], distance[j], j, want)
					}
				}
			}
		}
	}
}

func TestSelfInOrderIsSelfRenumbered(t *testing.T) {
	for i, e := range examples(400) {
		x := mustBuild(t, e.rows, Config{Metric: e.metric, Precise: i%2 == 0})
		self, order := mustSelf(t, x, 6), x.Order()
		got, err := x.SelfInOrder(t.Context(), 6)
		if err != nil {
			t.Fatal(err)
		}
		for at, place := range got.Index {
			if from := int(order[at/6])*6 + at%6; order[place] != self.Index[from] || got.Distance[at] != self.Distance[from] {
				t.Fatalf("%s: place %d differs", e.name, at)
			}
		}
	}
}

func TestFewRows(t *testing.T) {
	for _, e := range examples(20) {
		for _, n := range []int{1, 2, 3, 17} {
			x := mustBuild(t, e.rows[:n], Config{Metric: e.metric, Precise: n == 3})
			self, found := mustSelf(t, x, 30), search(x, e.rows, 30)
			if self.K != n-1 || found.K != n || recall(e.metric, e.rows[:n], e.rows, found, 20) != 1 {
				t.Errorf("%s, %d rows: Self has %d each, Search gives %+v", e.name, n, self.K, found)
			}
		}
	}
}

func TestAnswersDoNotDependOnThreadsBatchOrStorage(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, e := range append(examples(1200), example{"wide", Metric{Name: cosine}, lifted(blobs(1200, 4), 2000)}) {
		rows, queries := e.rows[:1100], e.rows[1100:]
		c := Config{Metric: e.metric, Precise: e.name == correlation}
		runtime.GOMAXPROCS(1)
		x := mustBuild(t, rows, c)
		self, found := mustSelf(t, x, 10), search(x, queries, 5)

		runtime.GOMAXPROCS(3)
		data, _ := mustBuild(t, rows, c).MarshalBinary()
		y, err := Unmarshal(data, e.metric.Func)
		if err != nil {
			t.Fatalf("%s: %v", e.name, err)
		}
		if !reflect.DeepEqual(mustSelf(t, y, 10), self) {
			t.Errorf("%s: Self differs", e.name)
		}
		s := y.NewSearcher(5, nil)
		for q := range queries {
			index, distance := found.row(q)
			if alone := s.Search(queries, q, q+1); !slices.Equal(alone.Index, index) || !slices.Equal(alone.Distance, distance) {
				t.Fatalf("%s: query %d alone gives %+v, want %v at %v", e.name, q, alone, index, distance)
			}
		}
	}
}

func TestUnusableAndHugeQueries(t *testing.T) {
	skipIfShort(t)
	for _, e := range append(examples(300), example{"wide", Metric{}, lifted(blobs(1100, 4), 2000)}) {
		for _, precise := range []bool{false, true} {
			x := mustBuild(t, e.rows, Config{Metric: e.metric, Precise: precise})
			var queries list
			for _, v := range []float64{math.NaN(), math.Inf(-1), 1e30, -math.MaxFloat64} {
				queries = append(queries, append([]float64{v}, e.rows[0][1:]...))
			}
			found := search(x, queries, 4)
			for i, id := range found.Index {
				if d := found.Distance[i]; (id < 0) != (i < 8) || !(d >= 0 && d <= math.MaxFloat64) {
					t.Fatalf("%s: got %+v", e.name, found)
				}
			}
			if longer := (list{append(slices.Clone(e.rows[0]), 1)}); !x.ragged() && search(x, longer, 1).Index[0] != -1 {
				t.Errorf("%s: a row that is too long was used", e.name)
			}
		}
	}
}

func TestUnitsAndOffsetsDoNotMatter(t *testing.T) {
	for name, change := range map[string]func(rows list) list{
		"plus 1e9":     func(l list) list { return l.mapped(func(v float64) float64 { return v + 1e9 }) },
		"times 1e6":    func(l list) list { return l.mapped(func(v float64) float64 { return v * 1e6 }) },
		"times 1e-6":   func(l list) list { return l.mapped(func(v float64) float64 { return v * 1e-6 }) },
		"times 1e200":  func(l list) list { return l.mapped(func(v float64) float64 { return v * 1e200 }) },
		"times 1e-200": func(l list) list { return l.mapped(func(v float64) float64 { return v * 1e-200 }) },
		"one far row": func(l list) list {
			return append(l[:1].mapped(func(float64) float64 { return 1e12 }), l[1:]...)
		},
		"a far group": func(l list) list {
			return append(l[:len(l)/4].mapped(func(v float64) float64 { return v + 1e10 }), l[len(l)/4:]...)
		},
	} {
		rows := change(blobs(1000, 3))
		self := mustSelf(t, mustBuild(t, rows, Config{}), 10)
		checkLists(t, Metric{}, rows, rows, self)
		if got := recall(Metric{}, rows, nil, self, 30); got != 1 {
			t.Errorf("%s: recall is %v", name, got)
		}
	}
}

func TestRemoteRowFindsTheSideThatFacesIt(t *testing.T) {
	rows, far := blobs(1000, 2), []float64{1e12, 0}
	want := bruteForce(Metric{}, rows, far, -1)[0].id
	if got := search(mustBuild(t, rows, Config{}), list{far}, 5); got.Index[0] != want {
		t.Errorf("Search gives %v, want %d first", got.Index, want)
	}
	if got, _ := new(mustSelf(t, mustBuild(t, append(rows, far), Config{}), 5)).row(len(rows)); got[0] != want {
		t.Errorf("Self gives %v, want %d first", got, want)
	}
}

func TestProjectionKeepsNeighborsAndSeesWhatItLeavesOut(t *testing.T) {
	skipIfShort(t)
	all := lifted(blobs(4100, 10), 600)
	all[0] = slices.Repeat([]float64{1e12}, 600)
	rows, queries := all[:4000], all[4000:]
	x := mustBuild(t, rows, Config{})
	if v, _ := x.engine.(*vectors); v == nil || v.frame.components == 0 {
		t.Fatal("the rows were not projected")
	}
	found := search(x, queries, 8)
	if got := recall(Metric{}, rows, queries, found, 30); got < 0.93 {
		t.Errorf("recall is %.3f", got)
	}
	if own := search(x, rows[77:78], 1); own.Index[0] != 77 || own.Distance[0] != 0 {
		t.Errorf("an indexed row finds %+v", own)
	}
	off := slices.Clone(rows[1])
	off[5] += 1000
	if got := search(x, list{off}, 1).Distance[0]; got < 950 || got > 1000 {
		t.Errorf("a row that was moved by 1000 is at %v", got)
	}
}

func TestCancelledContextIsReturned(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, e := range examples(100) {
		x := mustBuild(t, e.rows, Config{Metric: e.metric})
		_, buildErr := Build(ctx, e.rows, Config{Metric: e.metric})
		_, selfErr := x.Self(ctx, 5)
		_, bridgesErr := x.Bridges(ctx, seq.UpTo[int32](100), 100)
		for _, err := range []error{buildErr, selfErr, bridgesErr} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v", e.name, err)
			}
		}
	}
}

func TestProjectionOfACurveAddsNoNoise(t *testing.T) {
	skipIfShort(t)
	rows := make(list, 4000)
	for i, row := range blobs(len(rows), 1) {
		sin, cos := math.Sincos(row[0])
		rows[i] = slices.Repeat([]float64{sin, cos, row[0]}, 200)
	}
	if got := recall(Metric{}, rows, nil, mustSelf(t, mustBuild(t, rows, Config{}), 10), 30); got < 0.99 {
		t.Errorf("recall is %.3f", got)
	}
}
