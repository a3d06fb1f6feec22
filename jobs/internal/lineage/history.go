package lineage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
)

// History says how a version's clusters came from those of the version before.
type History struct {
	Events []Event `json:"events"`
	Moves  []Move  `json:"moves"`
	// Estimated says that the versions' keys do not name the same rows, so Moves
	// compares the old model's classification of a sample with its new labels.
	Estimated bool `json:"estimated,omitempty"`
}

// Event is one thing that happened to clusters between two versions.
type Event struct {
	Kind EventKind `json:"event"`
	From []int32   `json:"from,omitempty"` // Ids in the version before.
	To   []int32   `json:"to,omitempty"`   // Ids in the new version.
	Text string    `json:"text"`           // "cluster 2 split into 2 and 6".
}

// EventKind is what happened to a cluster.
type EventKind string

// The kinds of event.
const (
	Continued EventKind = "continued"
	Split     EventKind = "split"
	Merged    EventKind = "merged"
	Appeared  EventKind = "appeared"
	Vanished  EventKind = "vanished"
	Returned  EventKind = "returned" // An earlier version had it.
	Drifted   EventKind = "drifted"  // It is far from the cluster that was named.
)

// Move counts rows that went from one cluster to another between two versions.
// From is 0 for rows that are new, and To is 0 for rows that left.
type Move struct {
	From int32 `json:"from"`
	To   int32 `json:"to"`
	Rows int64 `json:"rows"`
	// Unusable counts those of Rows that are still in the source, but have no cluster.
	Unusable int64 `json:"unusable,omitempty"`
}

// History tells how the clusters of now came from those of the version before.
// byKey counts every row's move, and is called only if the keys are real.
func (m *Matching) History(now *saved.Model, byKey func() ([]Move, error)) (h *History, err error) {
	h = &History{Events: m.events(now.Clusters), Estimated: !m.keyed}
	if m.keyed {
		h.Moves, err = byKey()
	} else {
		h.Moves = m.estimatedMoves(now.Clusters)
	}
	slices.SortFunc(h.Moves, func(a, b Move) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return h, err
}

func (m *Matching) events(now []saved.Cluster) (events []Event) {
	before := m.before.Clusters
	// Each old cluster's parts and each new cluster's origins, as ids.
	parts, origins := make([][]int32, len(before)), make([][]int32, len(now))
	link := func(cluster, old int) {
		parts[old], origins[cluster] = append(parts[old], now[cluster].ID), append(origins[cluster], before[old].ID)
	}
	known := m.shared.total() / floats.Sum(m.sizes)
	for cluster, old := range m.heir {
		if old >= 0 {
			link(cluster, old)
		} else if parent := floats.MaxIdx(m.shared[cluster]); floats.Sum(m.shared[cluster]) > known*m.sizes[cluster]/2 {
			link(cluster, parent)
		}
	}
	for old := range before {
		if len(parts[old]) == 0 && m.survives(old) {
			into := 0
			for cluster := range now {
				if m.flows[cluster][old] > m.flows[into][old] {
					into = cluster
				}
			}
			link(into, old)
		}
	}

	for old, to := range parts {
		from := []int32{before[old].ID}
		if len(to) == 0 {
			events = append(events, vanished(from))
		} else if slices.Sort(to); len(to) > 1 {
			events = append(events, Event{Split, from, to, fmt.Sprintf("cluster %d split into %s", from[0], series(to))})
		}
	}
	for cluster, from := range origins {
		to := []int32{now[cluster].ID}
		slices.Sort(from)
		told, old := m.tell(cluster, from, to), m.heir[cluster]
		events = append(events, told...)
		if len(from) == 1 && old < 0 && len(parts[m.before.Labels()[from[0]]-1]) == 1 {
			// It has too little of its one origin to take the id, and nothing else came of that.
			events, from = append(events, vanished(from)), nil
		}
		switch {
		case len(from) > 1:
			events = append(events, Event{Merged, from, to, fmt.Sprintf("clusters %s merged into %d", series(from), to[0])})
		case told != nil:
		case len(from) == 0:
			events = append(events, Event{Appeared, nil, to, fmt.Sprintf("cluster %d appeared", to[0])})
		case old >= 0 && len(parts[old]) == 1:
			events = append(events, Event{Continued, from, to, fmt.Sprintf("cluster %d continued", to[0])})
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return slices.Compare(slices.Concat(a.From, a.To), slices.Concat(b.From, b.To)) })
	return events
}

func vanished(from []int32) Event {
	return Event{Vanished, from, nil, fmt.Sprintf("cluster %d vanished", from[0])}
}

// tell gives the event of a cluster that has returned or drifted, and none for any other.
func (m *Matching) tell(cluster int, from, to []int32) []Event {
	d, drifted := m.drifted[cluster]
	switch {
	case drifted && d.Alone:
		return []Event{{Drifted, []int32{d.ID}, to, fmt.Sprintf("cluster %d has drifted far from the one named %q (%s), and goes on as %d without the name",
			d.ID, d.Name, d.Text, to[0])}}
	case drifted:
		return []Event{{Drifted, to, to, fmt.Sprintf("cluster %d has drifted far from the one named %q (%s), but keeps the name, as all rows have moved alike",
			d.ID, d.Name, d.Text)}}
	case m.returned[cluster] && m.heir[cluster] >= 0 && !slices.Contains(m.ids, m.before.Clusters[m.heir[cluster]].ID):
		return []Event{{Returned, from, to, fmt.Sprintf("cluster %d returned, in place of %s", to[0], series(from))}}
	case m.returned[cluster]:
		return []Event{{Returned, nil, to, fmt.Sprintf("cluster %d returned", to[0])}}
	}
	return nil
}

// estimatedMoves scales the sample's flows up to the clusters' sizes.
func (m *Matching) estimatedMoves(now []saved.Cluster) (moves []Move) {
	for cluster, from := range m.flows {
		left := now[cluster].Size
		for old, rows := range from {
			if n := min(left, int64(math.Round(rows/max(1, m.sizes[cluster])*float64(now[cluster].Size)))); n > 0 {
				moves, left = append(moves, Move{From: m.before.Clusters[old].ID, To: now[cluster].ID, Rows: n}), left-n
			}
		}
		if left > 0 {
			moves = append(moves, Move{To: now[cluster].ID, Rows: left})
		}
	}
	return moves
}

func series(ids []int32) string {
	return english.WordSeries(seq.Map(ids, func(id int32) string { return strconv.Itoa(int(id)) }), "and")
}
