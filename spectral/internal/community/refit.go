package community

import (
	"slices"
)

// resume carries earlier communities over to today's graph. It returns the fresh
// ones instead if they are clearly better, or if the earlier are too few.
func (n *network) resume(earlier []int32, rival proposal, least, most int) (_ proposal, continued bool) {
	fresh := rival.partition
	p, first := n.inherit(earlier, fresh)
	m := n.newMover(p, min(1, n.sum(fresh)[0].resolution()))
	m.inertia, m.keep = inertia, least == most
	if least < most {
		m.secede(fresh, first)
	}
	m.settle(n.unitsOf(n.meet(fresh, p)))
	m.settle(n.unitsOf(n.singles()))
	m.settle(n.unitsOf(n.meet(fresh, p)))
	n.compact(&p)
	n.absorb(&p, least, most)

	kept := proposal{partition: p, evidence: n.sum(p).evidence()}
	lead := rival.evidence.nats() - kept.evidence.nats()
	if least == most {
		lead = rival.evidence.gain - kept.evidence.gain
	}
	if p.count < least || lead > clearlyMore*max(kept.evidence.gain, rival.evidence.gain) {
		return rival, false
	}
	return kept, true
}

// inherit labels nodes as they were. A new node takes the label that is commonest
// in its fresh community c. Where that is none, it takes first + c, a label of its own.
func (n *network) inherit(earlier []int32, fresh partition) (p partition, first int32) {
	first = slices.Max(earlier) + 1
	p = partition{slices.Clone(earlier), int(first) + fresh.count}
	u, votes := n.unitsOf(fresh), make([]int, first)
	for c := range u.count() {
		clear(votes)
		for _, i := range u.at(c) {
			votes[earlier[i]]++
		}
		label := int32(slices.Index(votes, slices.Max(votes)))
		if label == 0 {
			label = first + int32(c)
		}
		for _, i := range u.at(c) {
			if earlier[i] == 0 {
				p.labels[i] = label
			}
		}
	}
	return p, first
}

// secede gives the label first + c to a part of a community that is most of the
// fresh community c, and hardly linked to the rest.
func (m *mover) secede(fresh partition, first int32) {
	whole, parts := m.unitsOf(fresh), m.unitsOf(m.meet(fresh, partition{m.labels, len(m.communities)}))
	for i := range parts.count() {
		part := parts.at(i)
		if c := fresh.labels[part[0]]; 2*len(part) > len(whole.at(int(c))) {
			to, volume := m.lift(part)
			if rest := m.communities[to]; rest.link < splitLinks*volume/m.total*rest.volume {
				to = first + c
			}
			m.drop(part, volume, to)
		}
	}
}
