// Package lineage relates a new version of a model to the current one: which
// cluster is which, what happened to them, and whether the new one may go live.
package lineage

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/assignment"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The numbers that decide which cluster is which.
const (
	// recognised is the share of rows that the old model must find ordinary
	// for its boundaries to say more than the keys do.
	recognised = 0.9
	// Keys name other rows than they did if the old model foretells this much more
	// of the new clusters than they do, and their adjusted Rand index with either is below keyChance.
	keyLead   = 0.1
	keyChance = 0.02
)

// Rows is a sample of a new version's rows, whose Cluster holds labels, from 1, in place of ids.
type Rows struct {
	*profile.Sample
	// ByKey has the label that each row had in the version before, and ByModel the
	// one that its model gives the row now. Label 0 is a row that it does not know.
	// Either is nil when that way is closed.
	ByKey, ByModel []int
}

// Matching relates the clusters of a new version to those of the current one.
type Matching struct {
	NextID int32 // The lowest id that is still unused.

	before *saved.Model
	rows   Rows
	keyed  bool      // The versions' keys name the same rows.
	flows  flows     // By the old model and by key, the more telling first.
	shared flows     // By key alone; flows again when the keys say nothing.
	sizes  []float64 // Of the new clusters in the sample.

	// For each new cluster:
	heir     []int   // The place of the old one that it continues, or -1.
	ids      []int32 // Zero for one that needs a new id.
	returned map[int]bool
	drifted  map[int]drift
}

// Match gives now its clusters, with the ids and names of the earlier ones that
// they are. before is nil for a first version. names are all of the model's, by id.
func Match(before, now *saved.Model, rows Rows, names map[int32]string, nextID int32) *Matching {
	k := now.Summary.K
	m := &Matching{NextID: max(1, nextID), before: before, rows: rows, ids: make([]int32, k), returned: map[int]bool{}, drifted: map[int]drift{}}
	if before != nil {
		m.NextID = max(m.NextID, slices.Max(before.ClusterIDs())+1)
		m.compare(k)
		is, was := rows.Portraits(now.Features, seq.UpTo[int32](k + 1)[1:]), before.Sample.Portraits(before.Features, before.ClusterIDs())
		m.recall(is, was)
		now.Memory = m.remember(now.Features, is, was, names)
	}
	now.Clusters = make([]saved.Cluster, k)
	for i, id := range m.ids {
		if id == 0 {
			id = m.NextID
			m.NextID++
		}
		now.Clusters[i] = saved.Cluster{ID: id, Name: names[id]}
	}
	return m
}

// flows counts the rows of a sample by their new cluster, then by their old one.
type flows [][]float64

// count gives the flows of the sample's rows, whose old labels are given.
func (m *Matching) count(old []int) flows {
	f := make(flows, len(m.sizes))
	for i := range f {
		f[i] = make([]float64, len(m.before.Clusters))
	}
	for i, label := range old {
		if label > 0 {
			f[m.rows.Cluster[i]-1][label-1] += m.rows.Weighted()[i]
		}
	}
	return f
}

// from is the number of rows that came from an old cluster.
func (f flows) from(old int) (rows float64) {
	for _, to := range f {
		rows += to[old]
	}
	return rows
}

func (f flows) total() (rows float64) {
	for _, to := range f {
		rows += floats.Sum(to)
	}
	return rows
}

// kept is the most rows that can keep their id.
func (f flows) kept() (rows float64) {
	for cluster, old := range assignment.Best(f) {
		if old >= 0 {
			rows += f[cluster][old]
		}
	}
	return rows
}

// compare finds the heirs of the old clusters.
func (m *Matching) compare(k int) {
	m.sizes = make([]float64, k)
	for i, label := range m.rows.Cluster {
		m.sizes[label-1] += m.rows.Weighted()[i]
	}
	byKey, byModel := m.rows.ByKey, m.rows.ByModel
	m.flows, m.shared = m.count(byModel), m.count(byKey)
	m.keyed = byModel == nil || m.keysAreReal()
	switch {
	case !m.keyed:
		m.shared = m.flows
	case m.flows.total() >= recognised*floats.Sum(m.sizes):
		// The old model's labels go first, since they also cover the rows that are new.
		m.flows = m.count(either(byModel, byKey))
	default:
		m.flows = m.count(either(byKey, byModel))
	}
	m.heir = assignment.Best(m.flows)
	for cluster, old := range m.heir {
		if old >= 0 && m.descends(cluster, old) {
			m.ids[cluster] = m.before.Clusters[old].ID
		} else {
			m.heir[cluster] = -1
		}
	}
}

// either takes each row's label from first or, where that has none, from second. One of them may be nil.
func either(first, second []int) []int {
	labels := make([]int, max(len(first), len(second)))
	copy(labels, second)
	for i, label := range first {
		labels[i] = cmp.Or(label, labels[i])
	}
	return labels
}

// keysAreReal reports whether the keys name the rows that they did. A table that
// is rebuilt may deal them anew, and then they tell no more of a row than chance would.
func (m *Matching) keysAreReal() bool {
	var byKey, byModel, labels []int
	onShared := make([]int, len(m.rows.ByKey))
	for i, label := range m.rows.ByKey {
		if label > 0 {
			onShared[i] = m.rows.ByModel[i]
			byKey, byModel, labels = append(byKey, label), append(byModel, onShared[i]), append(labels, int(m.rows.Cluster[i]))
		}
	}
	if len(byKey) == 0 {
		return false
	}
	chance := keyChance + 2/float64(len(byKey))
	return m.shared.kept() >= m.count(onShared).kept()-keyLead*m.shared.total() ||
		max(spectral.AdjustedRand(byKey, byModel), spectral.AdjustedRand(byKey, labels)) > chance
}

// descends reports whether a new cluster may have an old one's id: a good part
// of it comes from there, or it took in most of the old one.
func (m *Matching) descends(cluster, old int) bool {
	rows := m.flows[cluster][old]
	return rows > 0 && (rows >= m.sizes[cluster]/4 || m.survives(old) && rows >= m.flows.from(old)/2)
}

// survives reports whether more than stragglers are left of an old cluster.
func (m *Matching) survives(old int) bool {
	share := float64(m.before.Clusters[old].Size) / float64(max(1, m.before.Labelled()))
	return m.flows.from(old) > share*m.flows.total()/4
}
