package neighbors

import (
	"context"
	"math/bits"
)

// texts holds rows of any length as codes, for the edit distance.
type texts struct {
	ragged[int32]
	alphabet alphabet
}

func newTexts(ctx context.Context, s shape, rows Rows) (*texts, error) {
	var b alphabetBuilder
	size := 0
	if err := eachRow(ctx, rows, func(_ int, row []float64) {
		size += len(row)
		for _, v := range row {
			b.add(v)
		}
	}); err != nil {
		return nil, err
	}
	t := &texts{ragged[int32]{make([]int32, 0, size), make([]int, 0, s.rows+1)}, b.alphabet()}
	return t, eachRow(ctx, rows, func(_ int, row []float64) {
		t.values = t.alphabet.appendCodes(t.values, row)
		t.end()
	})
}

func (a alphabet) appendCodes(dst []int32, row []float64) []int32 {
	for _, v := range row {
		dst = append(dst, a.code(v))
	}
	return dst
}

func editDistance(a, b []float64) float64 {
	builder := alphabetBuilder{fresh: b}
	r := textRuler{texts: &texts{alphabet: builder.alphabet()}}
	r.fromRow(a)
	return float64(r.distance(r.alphabet.appendCodes(make([]int32, 0, len(b)), b)))
}

func (t *texts) cost() int {
	length := len(t.values) / (len(t.start) - 1)
	return 10 + 2*length*(length/64+1)
}

func (t *texts) newRuler() ruler { return &textRuler{texts: t} }

// textRuler computes a column of Levenshtein's table 64 cells at a time, as
// the differences between neighbouring cells.
//
// See Myers, "A Fast Bit-Vector Algorithm for Approximate String Matching Based
// on Dynamic Programming", Journal of the ACM 46(3), 1999. doi:10.1145/316542.316550
type textRuler struct {
	*texts
	query       []int32
	words       int
	matches     []uint64 // For each code, the words with a bit wherever the query has it.
	plus, minus []uint64 // Where the column rises and falls.
}

func (r *textRuler) fromRow(row []float64) {
	r.forget()
	r.query = r.alphabet.appendCodes(r.query, row)
	r.prepare()
}

func (r *textRuler) fromItem(id int32) {
	r.forget()
	r.query = append(r.query, r.row(id)...)
	r.prepare()
}

// forget clears matches in time that does not depend on the alphabet.
func (r *textRuler) forget() {
	for i, code := range r.query {
		r.matches[int(code)*r.words+i/64] = 0
	}
	r.query = r.query[:0]
}

func (r *textRuler) prepare() {
	r.words = (len(r.query) + 63) / 64
	r.matches = resized(r.matches, (len(r.alphabet)+1)*r.words)
	r.plus, r.minus = resized(r.plus, r.words), resized(r.minus, r.words)
	for i, code := range r.query {
		r.matches[int(code)*r.words+i/64] |= 1 << (i % 64)
	}
}

func (r *textRuler) measure(dst []float64, ids []int32) {
	for i, id := range ids {
		dst[i] = float64(r.distance(r.row(id)))
	}
}

func (r *textRuler) distance(text []int32) int {
	plus, minus := r.plus, r.minus[:len(r.plus)]
	for w := range plus {
		plus[w], minus[w] = ^uint64(0), 0
	}
	if len(plus) == 1 {
		p, m := plus[0], minus[0]
		for _, code := range text {
			p, m, _, _ = advance(p, m, r.matches[code], 1, 0)
		}
		plus[0], minus[0] = p, m
	} else {
		for _, code := range text {
			up, down := uint64(1), uint64(0)
			for w, match := range r.matches[int(code)*len(plus):][:len(plus)] {
				plus[w], minus[w], up, down = advance(plus[w], minus[w], match, up, down)
			}
		}
	}
	distance := len(text)
	for w := range plus {
		unused := max(0, 64*(w+1)-len(r.query))
		distance += bits.OnesCount64(plus[w]<<unused) - bits.OnesCount64(minus[w]<<unused)
	}
	return distance
}

// advance moves 64 cells to the next column. up and down say how the cell above
// them changed, and the last two results say the same of the lowest.
func advance(plus, minus, match, up, down uint64) (_, _, _, _ uint64) {
	x := match | down
	same := (x&plus + plus) ^ plus | x | minus
	rise, fall := minus|^(same|plus), same&plus
	up |= rise << 1
	return fall<<1 | down | ^(same | up), same & up, rise >> 63, fall >> 63
}

func (r *textRuler) hash() (hash uint64) {
	for _, code := range r.query {
		hash = stir(hash, uint64(code))
	}
	return hash
}
