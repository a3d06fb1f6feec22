package neighbors

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// alphabet numbers the distinct values of some rows from 1, in rising order.
type alphabet []float64

// code is 0 for a value that is not in the alphabet.
func (a alphabet) code(value float64) int32 {
	lo := 0
	for n := len(a); n > 1; n -= n / 2 {
		// The sign of the difference in place of a branch, which could not be predicted. Adding 0 drops that of -0.
		lo += n / 2 &^ int(int64(math.Float64bits(value-a[lo+n/2]+0))>>63)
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

	sizes []int32 // Of each set, under Jaccard.
	count sync.Once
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
	for first := 0; first < len(row); first += 64 {
		values, planes := row[first:min(len(row), first+64)], dst[first/64*b.planes:][:b.planes]
		if b.alphabets == nil {
			planes[0] = nonZero(values)
			continue
		}
		// Eight codes at a time, a byte of each, so that one product gathers a bit from all.
		var bytes [4][64]byte
		for j, a := range b.alphabets[first:][:len(values)] {
			code := a.code(values[j])
			bytes[0][j], bytes[1][j], bytes[2][j], bytes[3][j] = byte(code), byte(code>>8), byte(code>>16), byte(code>>24)
		}
		for p := range planes {
			var word uint64
			for j := 0; j < len(values); j += 8 {
				word |= binary.LittleEndian.Uint64(bytes[p/8][j:]) >> (p % 8) & 0x0101010101010101 * 0x0102040810204080 >> 56 << j
			}
			planes[p] = word
		}
	}
}

// nonZero has a bit for each of up to 64 values. Sets are sparse, so it first tries four at once.
func nonZero(values []float64) (word uint64) {
	for j := 0; j < len(values); j++ {
		if four := values[j:]; len(four) >= 4 && math.Float64bits(four[0])|math.Float64bits(four[1])|math.Float64bits(four[2])|math.Float64bits(four[3]) == 0 {
			j += 3
			continue
		}
		word |= min(1, math.Float64bits(values[j])<<1) << (j & 63) // Without its sign.
	}
	return word
}

func (b *bitRows) cost() int { return 4 + b.width() }

func (b *bitRows) newRuler() ruler {
	if b.alphabets == nil {
		b.count.Do(func() {
			for words := range slices.Chunk(b.words, b.width()) {
				b.sizes = append(b.sizes, int32(members(words)))
			}
		})
	}
	return &bitRuler{bitRows: b, query: make([]uint64, b.width())}
}

func members(words []uint64) (count int) {
	for _, word := range words {
		count += bits.OnesCount64(word)
	}
	return count
}

type bitRuler struct {
	*bitRows
	query  []uint64
	shared []int32
}

func (r *bitRuler) fromRow(row []float64) { r.pack(r.query, row) }

func (r *bitRuler) fromItem(id int32) { copy(r.query, r.row(id)) }

// measure counts what sets share word by word, and so passes over the words in which the query has no member.
func (r *bitRuler) measure(dst []float64, ids []int32) {
	query, width := r.query, len(r.query)
	dst, r.shared = dst[:len(ids)], resized(r.shared, len(ids))
	if r.alphabets != nil {
		for i, id := range ids {
			dst[i] = float64(codesApart(query, r.words[int(id)*width:][:width], r.planes)) / float64(r.columns)
		}
		return
	}
	shared, size := r.shared[:len(ids)], int32(members(query))
	clear(shared)
	for w, word := range query {
		if word == 0 {
			continue
		}
		words := r.words[w:]
		for i, id := range ids {
			shared[i] += int32(bits.OnesCount64(word & words[int(id)*width]))
		}
	}
	for i, id := range ids {
		either := size + r.sizes[id] - shared[i]
		dst[i] = float64(either-shared[i]) / float64(max(either, 1))
	}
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
