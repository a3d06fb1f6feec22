package neighbors

import (
	"encoding/binary"
	"math"
	"slices"
)

// encoder writes numbers: counts and ids as varints, the rest little-endian.
type encoder struct{ data []byte }

func (e *encoder) number(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) ids(ids []int32) {
	for _, id := range ids {
		e.number(int(id))
	}
}

// lengths writes the length of each list of a ragged.
func (e *encoder) lengths(start []int) {
	for i := range len(start) - 1 {
		e.number(start[i+1] - start[i])
	}
}

type fixedSize interface {
	byte | uint64 | float32 | float64
}

func put[T fixedSize](e *encoder, values ...T) {
	e.data, _ = binary.Append(e.data, binary.LittleEndian, values) // Fails only for other types.
}

// decoder reads what an encoder wrote. After a fault it returns zeros and empty
// lists. It never allocates for more values than the data could hold.
type decoder struct {
	data   []byte
	failed bool
}

// require notes a fault unless ok, and reports whether all is well so far.
func (d *decoder) require(ok bool) bool {
	d.failed = d.failed || !ok
	return !d.failed
}

// number reads one from 0 to most.
func (d *decoder) number(most int) int {
	n, size := binary.Uvarint(d.data)
	if !d.require(size > 0 && most >= 0 && n <= uint64(most)) {
		return 0
	}
	d.data = d.data[size:]
	return int(n)
}

// count reads a number of things that take at least a byte each.
func (d *decoder) count() int { return d.number(len(d.data)) }

func (d *decoder) flag() bool { return d.number(1) == 1 }

// ids reads n numbers below limit.
func (d *decoder) ids(n, limit int) []int32 {
	if !d.require(n <= len(d.data)) {
		return nil
	}
	ids := make([]int32, n)
	for i := range ids {
		ids[i] = int32(d.number(limit - 1))
	}
	return ids
}

// lengths reads the starts of n lists, and returns them with their total length.
func (d *decoder) lengths(n int) (start []int, total int) {
	start = make([]int, n+1)
	for i := range n {
		start[i+1] = start[i] + d.number(len(d.data)-start[i])
	}
	return start, start[n]
}

// take reads rows × width values.
func take[T fixedSize](d *decoder, rows, width int) []T {
	if !d.require(width == 0 || rows <= len(d.data)/binary.Size(T(0))/width) {
		return nil
	}
	values := make([]T, rows*width)
	size, err := binary.Decode(d.data, binary.LittleEndian, values)
	d.require(err == nil)
	d.data = d.data[size:]
	return values
}

// bounded is take for floats of at most a given size.
func bounded[T float32 | float64](d *decoder, rows, width int, most T) []T {
	values := take[T](d, rows, width)
	d.require(!slices.ContainsFunc(values, func(v T) bool { return math.IsNaN(float64(v)) || v < -most || v > most }))
	return values
}

func (d *decoder) finite(n int) []float64 { return bounded(d, n, 1, math.MaxFloat64) }
