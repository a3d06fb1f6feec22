package neighbors

import (
	"context"
	"math/bits"
	"slices"
)

// alphabet numbers the distinct values of some rows from 1, in rising order.
type alphabet []float64

// code is 0 for a value that is not in the alphabet.
func (a alphabet) code(value float64) int32 {
	lo := 0
	for n := len(a); n > 1; n -= n / 2 {
		if a[lo+n/2] <= value {
			lo += n / 2
		}
	}
	if len(a) == 0 || a[lo] != value {
		return 0
	}
	return int32(lo + 1)
}

// alphabetBuilder gathers values, merging them in now and then.
type alphabetBuilder struct {
	known alphabet
	fresh []float64
}

func (b *alphabetBuilder) add(value float64) {
	if b.known.code(value) == 0 {
		if b.fresh = append(b.fresh, value); len(b.fresh) > len(b.known) {
			b.alphabet()
		}
	}
}

func (b *alphabetBuilder) alphabet() alphabet {
	b.known, b.fresh = append(b.known, b.fresh...), b.fresh[:0]
	slices.Sort(b.known)
	b.known = slices.Compact(b.known)
	return b.known
}

// bitRows packs 64 columns to a word. Under Jaccard a bit says that a column is
// not zero. Under Hamming there is a word for each bit of the columns' codes,
// and two columns differ if they do in any of these planes.
type bitRows struct {
	columns   int
	alphabets []alphabet // One for each column; nil under Jaccard.
	planes    int
	words     []uint64 // By row, then by 64 columns, then by plane.
}

func newBitRows(ctx context.Context, s shape, rows Rows) (*bitRows, error) {
	b := &bitRows{columns: s.columns}
	if s.metric.Name == hamming {
		builders := make([]alphabetBuilder, s.columns)
		if err := eachRow(ctx, rows, func(_ int, row []float64) {
			for j, v := range row {
				builders[j].add(v)
			}
		}); err != nil {
			return nil, err
		}
		for j := range builders {
			b.alphabets = append(b.alphabets, builders[j].alphabet())
		}
	}
	b.countPlanes()
	b.words = make([]uint64, s.rows*b.width())
	return b, eachRow(ctx, rows, func(i int, row []float64) { b.pack(b.row(int32(i)), row) })
}

func (b *bitRows) countPlanes() {
	b.planes = 1
	for _, a := range b.alphabets {
		b.planes = max(b.planes, bits.Len(uint(len(a))))
	}
}

// width is the number of words in a row.
func (b *bitRows) width() int { return (b.columns + 63) / 64 * b.planes }

func (b *bitRows) row(id int32) []uint64 { return b.words[int(id)*b.width():][:b.width()] }

func (b *bitRows) pack(dst []uint64, row []float64) {
	clear(dst)
	for j, v := range row {
		var code int32
		if b.alphabets != nil {
			code = b.alphabets[j].code(v)
		} else if v != 0 {
			code = 1
		}
		planes := dst[j/64*b.planes:][:b.planes]
		for p := range planes {
			planes[p] |= uint64(code>>p&1) << (j % 64)
		}
	}
}

func (b *bitRows) cost() int { return 4 + b.width() }

func (b *bitRows) newRuler() ruler { return &bitRuler{b, make([]uint64, b.width())} }

type bitRuler struct {
	*bitRows
	query []uint64
}

func (r *bitRuler) fromRow(row []float64) { r.pack(r.query, row) }

func (r *bitRuler) fromItem(id int32) { copy(r.query, r.row(id)) }

func (r *bitRuler) measure(dst []float64, ids []int32) {
	query := r.query
	for i, id := range ids {
		row := r.words[int(id)*len(query):][:len(query)]
		if r.alphabets == nil {
			dst[i] = setsApart(query, row)
		} else {
			dst[i] = float64(codesApart(query, row, r.planes)) / float64(r.columns)
		}
	}
}

func setsApart(a, b []uint64) float64 {
	differ, either := 0, 0
	for w, x := range a {
		differ += bits.OnesCount64(x ^ b[w])
		either += bits.OnesCount64(x | b[w])
	}
	return float64(differ) / float64(max(either, 1))
}

func codesApart(a, b []uint64, planes int) (differ int) {
	for w := 0; w < len(a); {
		var changed uint64
		for end := w + planes; w < end; w++ {
			changed |= a[w] ^ b[w]
		}
		differ += bits.OnesCount64(changed)
	}
	return differ
}

func (r *bitRuler) hash() (hash uint64) {
	for _, word := range r.query {
		hash = stir(hash, word)
	}
	return hash
}
