package jobs

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/jobs/model"
)

// matching relates the clusters of a new version to those of the current one.
type matching struct {
	nextID int32
	before *model.Model
	heir   []int // For each new cluster, the place of the old one whose id it has, or -1.

	keyed  bool      // The versions' keys name the same rows.
	flows  flows     // By key where the row was there before, else by the old model.
	shared flows     // By key alone; flows again when the keys say nothing.
	sizes  []float64 // Of the new clusters in the preview.
}

// flows counts the rows of a preview by their new cluster, then by their old one.
type flows [][]float64

func (v *preview) flows(k, before int, old []int) flows {
	f := make(flows, k)
	for i := range f {
		f[i] = make([]float64, before)
	}
	for i, label := range old {
		if label > 0 {
			f[v.Labels[i]-1][label-1] += v.copies[i]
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
	for cluster, old := range assign(f) {
		if old >= 0 {
			rows += f[cluster][old]
		}
	}
	return rows
}

// identify gives the new clusters their ids, and the names that go with them.
func (c *clustering) identify(ctx context.Context, newPreview func() (*preview, error)) error {
	k := c.model.Summary.K
	c.match = &matching{nextID: max(1, c.NextID)}
	if c.Current != nil {
		v, err := newPreview()
		if err != nil {
			return err
		}
		byKey, byModel, err := c.oldLabels(ctx, v)
		if err != nil {
			return err
		}
		c.match.compare(c.Current.Model, v, k, byKey, byModel)
	}
	c.model.Clusters = make([]model.Cluster, k)
	for i := range c.model.Clusters {
		if cluster := &c.model.Clusters[i]; c.Current != nil && c.match.heir[i] >= 0 {
			old := c.Current.Model.Clusters[c.match.heir[i]]
			cluster.ID, cluster.Name = old.ID, old.Name
		} else {
			cluster.ID = c.match.nextID
			c.match.nextID++
		}
	}
	return nil
}

// oldLabels looks the preview's rows up in the current version, and has its
// model classify them. Label 0 is a row that it does not know. Either list is
// nil when that way is closed.
func (c *clustering) oldLabels(ctx context.Context, v *preview) (byKey, byModel []int, err error) {
	before := c.Current.Model
	if v.rows != nil {
		a, _, err := before.ClassifyBatch(ctx, c.model.Features.Sources(), v.batch)
		if err != nil && !IsRefusal(err) { // A refusal means that it needs other columns.
			return nil, nil, err
		}
		byModel = a.Labels
		for i, outlier := range a.Outlier {
			if outlier {
				byModel[i] = 0
			}
		}
	}
	if c.key.positional() && byModel != nil {
		return nil, byModel, nil
	}
	ids, err := c.Sink.CurrentLabels(ctx, v.batch.Keys)
	labels := labelsByID(before.Clusters)
	for _, id := range ids {
		byKey = append(byKey, labels[id])
	}
	return byKey, byModel, err
}

// compare finds the heirs of the old clusters.
func (m *matching) compare(before *model.Model, v *preview, k int, byKey, byModel []int) {
	m.before = before
	for _, c := range before.Clusters {
		m.nextID = max(m.nextID, c.ID+1)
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
		m.sizes[label-1] += v.copies[i]
	}
	m.heir = assign(m.flows)
	for cluster, old := range m.heir {
		if old >= 0 && !m.descends(cluster, old) {
			m.heir[cluster] = -1
		}
	}
}

// descends reports whether a new cluster may have an old one's id: a good part
// of it comes from there, or it took in most of the old one.
func (m *matching) descends(cluster, old int) bool {
	rows := m.flows[cluster][old]
	return rows > 0 && (rows >= m.sizes[cluster]/4 || m.survives(old) && rows >= m.flows.from(old)/2)
}

// survives reports whether more than stragglers are left of an old cluster.
func (m *matching) survives(old int) bool {
	share := float64(m.before.Clusters[old].Size) / float64(max(1, m.before.Labelled()))
	return m.flows.from(old) > share*m.flows.total()/4
}
