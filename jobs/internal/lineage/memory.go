package lineage

import (
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/assignment"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
)

// The distances between portraits (see [profile.Portrait.Distance]) that decide what is remembered.
const (
	unchanged = 0.25 // Up to here a cluster is as it was the night before.
	alike     = 0.5  // Up to here it can be one that was lost.

	remembered = 60 // Versions for which a lost cluster can return.
)

// recall gives their ids back to clusters that an earlier version had and the
// one before lacked, or had in another shape, as after a merge.
func (m *Matching) recall(now, was []profile.Portrait) {
	moved, held := make([]float64, len(now)), map[int32]bool{}
	for cluster, old := range m.heir {
		if moved[cluster] = math.Inf(1); old >= 0 {
			moved[cluster] = now[cluster].Distance(was[old])
			held[m.ids[cluster]] = moved[cluster] <= unchanged
		}
	}
	var ids []int32
	for _, past := range m.before.Memory {
		if !held[past.ID] && !slices.Contains(ids, past.ID) {
			ids = append(ids, past.ID)
		}
	}
	likeness := make([][]float64, len(now))
	for cluster := range now {
		likeness[cluster] = make([]float64, len(ids))
		for _, past := range m.before.Memory {
			if i := slices.Index(ids, past.ID); i >= 0 && moved[cluster] > unchanged {
				if d := now[cluster].Distance(past.Portrait); d <= alike && 2*d < moved[cluster] {
					likeness[cluster][i] = max(likeness[cluster][i], 1-d)
				}
			}
		}
	}
	labels := m.before.Labels()
	for cluster, i := range assignment.Best(likeness) {
		if i < 0 || likeness[cluster][i] == 0 {
			continue
		}
		if holder := slices.Index(m.ids, ids[i]); holder >= 0 {
			m.ids[holder], m.heir[holder] = 0, -1
		}
		if m.ids[cluster] = ids[i]; labels[ids[i]] > 0 {
			m.heir[cluster] = labels[ids[i]] - 1
		} else {
			m.returned[cluster] = true
		}
	}
}

// remember takes their ids from named clusters that have drifted far from what
// was named, and returns what later versions need to know of earlier ones.
func (m *Matching) remember(plan *encode.Plan, now, was []profile.Portrait, names map[int32]string) (memory []saved.Memory) {
	// A name that is new was given to the cluster as the version before had it.
	known := slices.DeleteFunc(slices.Clone(m.before.Memory), func(past saved.Memory) bool { return past.Name != "" && past.Name != names[past.ID] })
	for old, c := range m.before.Clusters {
		named := func(past saved.Memory) bool { return past.ID == c.ID && past.Name != "" }
		if names[c.ID] != "" && !slices.ContainsFunc(known, named) {
			known = append(known, saved.Memory{ID: c.ID, Name: names[c.ID], Portrait: was[old]})
		}
	}
	for _, past := range known {
		past.Age++
		if cluster := slices.Index(m.ids, past.ID); cluster >= 0 && past.Name != "" {
			d := m.rows.Departure(plan, past.Portrait, now[cluster])
			if d != nil && (d.Alone || !past.Told) {
				m.drifted[cluster] = drift{past, d}
			}
			if past.Age, past.Told = 0, d != nil; past.Told && d.Alone {
				m.ids[cluster] = 0
			}
		}
		if past.Age < remembered && len(past.Portrait) > 0 {
			memory = append(memory, past)
		}
	}
	for old, c := range m.before.Clusters {
		cluster := slices.Index(m.ids, c.ID)
		if d, ok := m.drifted[slices.Index(m.heir, old)]; ok && d.Alone {
			continue // Its id stays remembered with the portrait that was named.
		}
		if len(was[old]) > 0 && (cluster < 0 || now[cluster].Distance(was[old]) > unchanged) {
			memory = append(memory, saved.Memory{ID: c.ID, Portrait: was[old]})
		}
	}
	return memory
}

// drift says that a cluster is far from the one that was given a name.
type drift struct {
	saved.Memory
	*profile.Departure
}
