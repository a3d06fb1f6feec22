package spectral

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

const (
	usualSample      = 20_000
	samplePerCluster = 300
	largestSample    = 100_000
	searchSample     = 2_000      // A search for the Gaussian radius builds several all-pairs graphs.
	sampleValues     = 32_000_000 // Bounds the memory of a sample of very wide rows.
	extendedValues   = 20_000_000 // Bounds it beyond usualSample, where the clusters need much memory too.
)

// SampleSize is how many distinct rows to pick for [FitSample] from rows with
// that many columns. With o.Exact there is no limit.
func SampleSize(columns int, o Options) int {
	if o.Exact {
		return math.MaxInt
	}
	k := max(o.K, o.MinK, o.MaxK)
	if o.method() == Gaussian && o.Radius == 0 {
		return max(searchSample, 10*k)
	}
	usual := usualSample
	if o.Distance == Edit {
		usual /= 4 // It costs a hundred times as much as the others.
	}
	wanted := max(usual, min(samplePerCluster*k, largestSample, extendedValues/max(1, columns)))
	return min(wanted, max(sampleValues/max(1, columns), searchSample, 10*k))
}

// Picker chooses the distinct rows with the lowest hashes from a stream, so the
// choice does not depend on their order and changes little when a few rows do.
// It holds only hashes; the caller stores the rows. It is not safe for
// concurrent use.
type Picker struct {
	limit   int
	ceiling uint64 // Rows that hash above this have already lost.
	slots   map[uint64]int
	copies  []float64 // By slot.
	free    []int
}

// NewPicker returns a picker that keeps limit distinct rows.
func NewPicker(limit int) *Picker {
	return &Picker{limit: limit, ceiling: math.MaxUint64, slots: map[uint64]int{}}
}

// Offer counts a row. If it returns a slot, from 0, the caller stores the row
// there in place of what it held; otherwise it returns -1. Slots are handed out
// densely and stay below limit + limit/4 + 1.
func (p *Picker) Offer(hash uint64) (slot int) {
	if hash > p.ceiling {
		return -1
	}
	return p.add(hash, 1)
}

func (p *Picker) add(hash uint64, copies float64) (slot int) {
	if slot, ok := p.slots[hash]; ok {
		p.copies[slot] += copies
		return -1
	}
	if len(p.slots)-p.limit > p.limit/4 {
		p.trim()
	}
	if hash > p.ceiling {
		return -1
	}
	if last := len(p.free) - 1; last >= 0 {
		slot, p.free = p.free[last], p.free[:last]
	} else {
		slot, p.copies = len(p.copies), append(p.copies, 0)
	}
	p.slots[hash], p.copies[slot] = slot, copies
	return slot
}

// Picked returns the slots of the chosen rows in order of hash, and how many
// copies of each were offered. Further offers may follow.
func (p *Picker) Picked() (slots []int, copies []float64) {
	kept := p.trim()
	slots, copies = make([]int, len(kept)), make([]float64, len(kept))
	for i, row := range kept {
		slots[i], copies[i] = row.index, p.copies[row.index]
	}
	return slots, copies
}

// trim drops all but the lowest hashes, and returns those in order.
func (p *Picker) trim() []hashed {
	rows := make([]hashed, 0, len(p.slots))
	for hash, slot := range p.slots {
		rows = append(rows, hashed{hash, slot})
	}
	sortByHash(rows)
	if len(rows) <= p.limit {
		return rows
	}
	for _, row := range rows[p.limit:] {
		delete(p.slots, row.hash)
		p.free = append(p.free, row.index)
	}
	p.ceiling = rows[p.limit].hash - 1
	return rows[:p.limit]
}

type hashed struct {
	hash  uint64
	index int
}

// sortByHash deals the rows into buckets by their leading bits first. Hashes are uniform, so few share one.
func sortByHash(rows []hashed) {
	var all uint64
	for _, row := range rows {
		all |= row.hash
	}
	width := bits.Len(uint(len(rows)))
	shift, ends := max(0, bits.Len64(all)-width), make([]int, 1<<width+1)
	for _, row := range rows {
		ends[row.hash>>shift+1]++
	}
	for b := range 1 << width {
		ends[b+1] += ends[b]
	}
	for _, row := range slices.Clone(rows) {
		rows[ends[row.hash>>shift]] = row
		ends[row.hash>>shift]++
	}
	start := 0
	for _, end := range ends {
		if end > start+1 {
			slices.SortFunc(rows[start:end], func(a, b hashed) int { return cmp.Compare(a.hash, b.hash) })
		}
		start = end
	}
}
