// Package lineage relates a new version of a model to the current one: which
// cluster is which, what happened to them, and whether the new one may go live.
package lineage

import (
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/assignment"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
)

// Rows is a sample of a new version's rows. Labels count from 1.
type Rows struct {
	Labels []int
	Copies []float64 // How many rows of the source each stands for.
	// ByKey has the label that each row had in the version before, and ByModel the
	// one that its model gives the row now. Label 0 is a row that it does not know.
	// Either is nil when that way is closed.
	ByKey, ByModel []int
}

// Matching relates the clusters of a new version to those of the current one.
type Matching struct {
	NextID int32 // The lowest id that is still unused.

	before *saved.Model
	heir   []int // For each new cluster, the place of the old one whose id it has, or -1.

	keyed  bool      // The versions' keys name the same rows.
	flows  flows     // By key where the row was there before, else by the old model.
	shared flows     // By key alone; flows again when the keys say nothing.
	sizes  []float64 // Of the new clusters in the sample.
}

// Match gives now its clusters, with the ids and names of those in before that
// they continue. before is nil for a first version.
func Match(before, now *saved.Model, rows Rows, nextID int32) *Matching {
	m := &Matching{NextID: max(1, nextID), before: before}
	if before != nil {
		m.compare(rows, now.Summary.K)
	}
	now.Clusters = make([]saved.Cluster, now.Summary.K)
	for i := range now.Clusters {
		if cluster := &now.Clusters[i]; before != nil && m.heir[i] >= 0 {
			cluster.ID, cluster.Name = before.Clusters[m.heir[i]].ID, before.Clusters[m.heir[i]].Name
		} else {
			cluster.ID = m.NextID
			m.NextID++
		}
	}
	return m
}

// flows counts the rows of a sample by their new cluster, then by their old one.
type flows [][]float64

func (v Rows) flows(k, before int, old []int) flows {
	f := make(flows, k)
	for i := range f {
		f[i] = make([]float64, before)
	}
	for i, label := range old {
		if label > 0 {
			f[v.Labels[i]-1][label-1] += v.Copies[i]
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
func (m *Matching) compare(v Rows, k int) {
	before, byKey, byModel := m.before, v.ByKey, v.ByModel
	for _, c := range before.Clusters {
		m.NextID = max(m.NextID, c.ID+1)
	}
	count := func(old []int) flows { return v.flows(k, len(before.Clusters), old) }
	m.shared, m.flows = count(byKey), count(byKey)
	m.keyed = true
	if byModel != nil {
		onShared, either := make([]int, len(byModel)), append([]int(nil), byModel...)
		for i, label := range byKey {
			if label > 0 {
				onShared[i], either[i] = byModel[i], label
			}
		}
		// A table that is rebuilt may deal the same keys to other rows. The old
		// model then foretells the new clusters much better than the keys do.
		m.keyed = m.shared.total() > 0 && m.shared.kept() >= count(onShared).kept()-0.1*m.shared.total()
		if m.flows = count(either); !m.keyed {
			m.flows = count(byModel)
			m.shared = m.flows
		}
	}
	m.sizes = make([]float64, k)
	for i, label := range v.Labels {
		m.sizes[label-1] += v.Copies[i]
	}
	m.heir = assignment.Best(m.flows)
	for cluster, old := range m.heir {
		if old >= 0 && !m.descends(cluster, old) {
			m.heir[cluster] = -1
		}
	}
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
