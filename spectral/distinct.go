package spectral

import (
	"context"
	"math"
	"unsafe"

	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/spectral/internal/space"
)

// unusable stands in for the hash of a row that holds a NaN or an infinity.
const unusable = math.MaxUint64

func hashRow(row []float64) uint64 {
	if sum := floats.Sum(row); sum-sum != 0 { // Not finite, unless the sum overflowed.
		for _, x := range row {
			if x-x != 0 {
				return unusable
			}
		}
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(row))), 8*len(row)) //nolint:gosec // A read-only view.
	return min(xxh3.Hash(bytes), unusable-1)
}

// representatives are distinct, usable rows in order of hash, which makes all
// that follows independent of the order in which they were given.
type representatives struct {
	row    []int // Each one's place among the given rows.
	copies []float64
	total  float64 // Usable rows given, with their copies.
	all    bool    // No distinct row was left out.
}

// pick chooses up to limit representatives. A nil copies means one of each row.
func pick(ctx context.Context, rows Rows, copies []float64, limit int) (representatives, error) {
	n, _ := rows.Dims()
	hashes := make([]uint64, n)
	if err := space.EachRow(ctx, rows, func(i int, row []float64) { hashes[i] = hashRow(row) }); err != nil {
		return representatives{}, err
	}
	// Hashes are uniform, so a first try can skip all but the lowest. It falls
	// short only when many rows are copies.
	share := 1.1*float64(limit)/float64(n) + 100/float64(n)
	if share < 0.9 {
		if r := lowest(hashes, copies, limit, uint64(share*math.MaxUint64)); !r.all {
			return r, nil
		}
	}
	return lowest(hashes, copies, limit, unusable), nil
}

func lowest(hashes []uint64, copies []float64, limit int, ceiling uint64) representatives {
	expected := int(float64(len(hashes))*float64(ceiling)/math.MaxUint64*1.05) + 1
	rows := make([]hashed, 0, min(expected, len(hashes)))
	room := min(limit, cap(rows))
	r := representatives{row: make([]int, 0, room), copies: make([]float64, 0, room)}
	for i, hash := range hashes {
		if hash != unusable {
			r.total += seq.Weight(copies, i)
		}
		if hash < ceiling {
			rows = append(rows, hashed{hash, i})
		}
	}
	sortByHash(rows)
	for i, row := range rows {
		if i == 0 || row.hash != rows[i-1].hash {
			if len(r.row) == limit {
				return r
			}
			r.row, r.copies = append(r.row, row.index), append(r.copies, 0)
		}
		r.copies[len(r.copies)-1] += seq.Weight(copies, row.index)
	}
	r.all = true
	return r
}

// inProportion scales down the count of any row that makes up much of a sample
// of total rows. All copies of a row are picked together, so it would otherwise
// outweigh the rows of which only a share was picked.
func inProportion(copies []float64, total float64) []float64 {
	sampled := floats.Sum(copies)
	most := max(sampled/100, largestGroup)
	var heavy float64
	for _, c := range copies {
		if c > most {
			heavy += c
		}
	}
	if heavy == 0 || heavy == sampled || sampled >= total {
		return copies
	}
	share := (sampled - heavy) / (total - heavy)
	fair := make([]float64, len(copies))
	for i, c := range copies {
		if fair[i] = c; c > most {
			fair[i] = max(largestGroup, math.Round(c*share))
		}
	}
	return fair
}

// binned thins representatives of one column to one for each of a few hundred
// equal steps. Along a line, any chance gap between rows would cut a graph of
// them all; counts in steps are far steadier.
func binned(rows Rows, row []int, copies []float64, k int) (fewer []int, counts []float64) {
	steps := max(256, 16*k)
	if len(row) <= 2*steps {
		return row, copies
	}
	values, buf := make([]float64, len(row)), make([]float64, 1)
	for i, at := range row {
		values[i] = rows.Row(at, buf)[0]
	}
	least, greatest := scale.Range(values)
	width := (greatest - least) / float64(steps)
	place := map[float64]int{}
	for i, x := range values {
		step := math.Floor((x - least) / width)
		if _, ok := place[step]; !ok {
			place[step] = len(fewer)
			fewer, counts = append(fewer, row[i]), append(counts, 0)
		}
		counts[place[step]] += copies[i]
	}
	if len(fewer) < 4*k {
		return row, copies
	}
	return fewer, counts
}
