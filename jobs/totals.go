package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	maxReasons = 100 // Distinct ones that are counted.
	farRows    = 512 // The most remote outliers that are kept as they were read.
)

// totals are what labelling saw in some rows.
type totals struct {
	Rows, Scored    int64
	Sizes, Outliers []int64 // By label, less one.
	Reasons         map[string]int64
	Stats           *encode.Stats
	Strays          *spectral.Strays

	// Far holds the most remote outliers. They are the only rows at hand of a
	// cluster that the sample missed.
	Far        *table.Batch
	Remoteness []float32
}

// The options are constant, so the call cannot fail.
var decoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()

func newTotals(k int) *totals {
	return &totals{Sizes: make([]int64, k), Outliers: make([]int64, k), Reasons: map[string]int64{}, Far: &table.Batch{}}
}

func (t *totals) count(a spectral.Assignments, reasons []string) {
	t.Rows += int64(len(a.Labels))
	for i, label := range a.Labels {
		if label == 0 {
			t.addReason(reasons[i], 1)
			continue
		}
		t.Sizes[label-1]++
		if a.Outlier[i] {
			t.Outliers[label-1]++
		}
	}
}

func (t *totals) addReason(reason string, rows int64) {
	if len(t.Reasons) < maxReasons || t.Reasons[reason] > 0 {
		t.Reasons[reason] += rows
	}
}

// keepFar adds the rows of a batch that are more remote than those kept so far.
func (t *totals) keepFar(b *table.Batch, remoteness []float32) {
	floor := float32(1)
	if len(t.Remoteness) == farRows {
		floor = t.Remoteness[farRows-1]
	}
	type farRow struct {
		table.Ref
		remoteness float32
	}
	var rows []farRow
	for i, r := range remoteness {
		if r > floor {
			rows = append(rows, farRow{table.Ref{Batch: b, Row: i}, r})
		}
	}
	if len(rows) == 0 {
		return
	}
	for i, r := range t.Remoteness {
		rows = append(rows, farRow{table.Ref{Batch: t.Far, Row: i}, r})
	}
	slices.SortStableFunc(rows, func(a, b farRow) int { return cmp.Compare(b.remoteness, a.remoteness) })
	refs := make([]table.Ref, min(len(rows), farRows))
	t.Remoteness = make([]float32, len(refs))
	for i := range refs {
		refs[i], t.Remoteness[i] = rows[i].Ref, rows[i].remoteness
	}
	t.Far = table.Gather(refs)
}

func (t *totals) commit(ctx context.Context, part Part) error {
	encoded, err := cbor.Marshal(t)
	if err != nil {
		return err
	}
	return part.Commit(ctx, encoded)
}

// mergeTotals decodes and adds up the totals of parts.
func mergeTotals(parts [][]byte) (*totals, error) {
	var sum *totals
	for _, data := range parts {
		t := new(totals)
		if err := decoding.Unmarshal(data, t); err != nil {
			return nil, fmt.Errorf("read a part's totals: %w", err)
		}
		if sum == nil {
			sum = t
			continue
		}
		sum.Rows, sum.Scored = sum.Rows+t.Rows, sum.Scored+t.Scored
		for i := range sum.Sizes {
			sum.Sizes[i] += t.Sizes[i]
			sum.Outliers[i] += t.Outliers[i]
		}
		for reason, rows := range t.Reasons {
			sum.addReason(reason, rows)
		}
		sum.Stats.Merge(t.Stats)
		if t.Strays != nil {
			sum.Strays.Merge(t.Strays)
		}
		sum.keepFar(t.Far, t.Remoteness)
	}
	return sum, nil
}

func (t *totals) counts() Counts {
	const shown = 10
	c := Counts{Rows: t.Rows, Unusable: t.Rows}
	for i, size := range t.Sizes {
		c.Unusable -= size
		c.Outliers += t.Outliers[i]
	}
	for _, reason := range slices.Sorted(maps.Keys(t.Reasons)) {
		c.Reasons = append(c.Reasons, Reason{reason, t.Reasons[reason]})
	}
	slices.SortStableFunc(c.Reasons, func(a, b Reason) int { return cmp.Compare(b.Rows, a.Rows) })
	c.Reasons = c.Reasons[:min(shown, len(c.Reasons))]
	return c
}
