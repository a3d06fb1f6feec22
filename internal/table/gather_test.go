package table_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
)

func batch() *table.Batch {
	nan := float32(math.NaN())
	return &table.Batch{Rows: 4, Keys: table.Blobs{Data: []byte("abcd"), Ends: []int{1, 2, 3, 4}}, Columns: []table.Values{
		{Numbers: []float64{0, 0, 0, 0}, Null: []bool{false, true, false, false}},
		{Blobs: table.Blobs{Data: []byte("xxxx"), Ends: []int{1, 2, 3, 4}}},
		{Vectors: table.Vectors{Narrow: []float32{1, nan, 1, nan, 1, nan, 1, nan}, Ends: []int{2, 4, 6, 8}, Missing: []int{1, 3, 7}}},
	}}
}

func TestHashesTellNullsFromValuesAndIgnoreKeys(t *testing.T) {
	h := batch().Hashes(0)
	if h[0] == h[1] || h[0] == h[2] || h[0] != h[3] {
		t.Errorf("hashes %x: only the first and the last row are equal", h)
	}
}

func TestTakeKeepsRowsWhole(t *testing.T) {
	b := batch()
	got, h := b.Take([]int{2, 1}), b.Hashes(0)
	if !slices.Equal(got.Hashes(0), []uint64{h[2], h[1]}) || string(got.Keys.Data) != "cb" ||
		!reflect.DeepEqual(got.Columns[2].Vectors.Missing, []int{3}) {
		t.Errorf("got %+v", got)
	}
}
