package neighbors

import (
	"math"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

// spanningLength is Prim's algorithm on all pairs, with steps inside a component free.
func spanningLength(m Metric, rows list, component []int32) (total float64) {
	gap, joined := slices.Repeat([]float64{math.Inf(1)}, len(rows)), make([]bool, len(rows))
	for next := 0; next >= 0; {
		i := next
		joined[i], next = true, -1
		for j := range rows {
			if joined[j] {
				continue
			}
			if gap[j] = min(gap[j], m.Distance(rows[i], rows[j])); component[i] == component[j] {
				gap[j] = 0
			}
			if next < 0 || gap[j] < gap[next] {
				next = j
			}
		}
		if next >= 0 {
			total += gap[next]
		}
	}
	return total
}

func TestBridgesSpanTheComponentsAboutMinimally(t *testing.T) {
	skipIfShort(t)
	for _, e := range examples(400) {
		x := mustBuild(t, e.rows, Config{Metric: e.metric})
		for _, count := range []int{1, 10, 400} {
			component := make([]int32, len(e.rows))
			for i := range component {
				component[i] = int32(i % count)
			}
			links, err := x.Bridges(t.Context(), component, count)
			if err != nil || len(links) != count-1 {
				t.Fatalf("%s: %d links for %d components, error %v", e.name, len(links), count, err)
			}
			parent, total := seq.UpTo[int32](count), 0.0
			for _, l := range links {
				a, b := root(parent, component[l.From]), root(parent, component[l.To])
				if a == b {
					t.Fatalf("%s: %+v closes a loop", e.name, l)
				}
				parent[a], total = b, total+e.metric.Distance(e.rows[l.From], e.rows[l.To])
			}
			if want := spanningLength(e.metric, e.rows, component); total > 1.02*want {
				t.Errorf("%s, %d components: the links add up to %v, want %v", e.name, count, total, want)
			}
		}
	}
}

func TestBridgesFindTheClosestPairOfLargeComponents(t *testing.T) {
	// Two long lines that draw together, to a gap of 1 at one place.
	var rows list
	var component []int32
	for i := range 20000 {
		along, side := float64(i/2), float64(i%2)
		rows, component = append(rows, []float64{along, side * (1 + math.Abs(along-7777)/100)}), append(component, int32(i%2))
	}
	links, err := mustBuild(t, rows, Config{}).Bridges(t.Context(), component, 2)
	if err != nil || links[0].Distance > 1.1 {
		t.Errorf("got %+v and error %v, want a distance of about 1", links, err)
	}
}
