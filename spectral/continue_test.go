package spectral_test

import (
	"slices"
	"testing"

	"github.com/fiedlerdb/fiedler/spectral"
)

// nights fits each night's rows, continuing from the night before. It returns the results,
// and for each refit the share of its rows that the model before would have put elsewhere.
func nights(t *testing.T, o spectral.Options, count int, rows func(night int) *planted) (results []*spectral.Result, shifts []float64) {
	t.Helper()
	for night := range count {
		data := rows(night).matrix()
		r := mustFit(t, data, o)
		if o.Previous != nil {
			shifts = append(shifts, float64(countTrue(movedRows(mustClassify(t, o.Previous, data).Labels, r.Labels)))/float64(len(r.Labels)))
		}
		results, o.Previous = append(results, r), r.Model
	}
	return results, shifts
}

func TestRefitsOfLikeRowsKeepTheirBoundaries(t *testing.T) {
	round := func(night int) *planted { return newPlanted(uint64(night)).blob(1500, 1, 0, 0) }
	corners := func(night int) *planted {
		return newPlanted(uint64(night)).blob(150, 1, 0, 0).blob(150, 1, 5, 0).blob(150, 1, 0, 5).blob(150, 1, 5, 5)
	}
	for name, c := range map[string]struct {
		options spectral.Options
		rows    func(int) *planted
	}{
		"sectors of a bell":   {spectral.Options{K: 4}, round},
		"the same by k-means": {spectral.Options{K: 4, Method: spectral.KMeans}, round},
		"the same by knn":     {spectral.Options{K: 4, Method: spectral.KNN}, round},
		"a wedge":             {spectral.Options{}, func(night int) *planted { return newPlanted(uint64(night)).wedge(1500, 0, 0) }},
		"a wedge by k-means":  {spectral.Options{Method: spectral.KMeans}, func(night int) *planted { return newPlanted(uint64(night)).wedge(1500, 0, 0) }},
		"four blobs in two":   {spectral.Options{K: 2}, corners},
		"blobs on the edge of being one": {spectral.Options{}, func(night int) *planted {
			return newPlanted(uint64(night)).blob(150, 1, 0, 0).blob(150, 1, 2.6, 0).blob(150, 1, 0, 12)
		}},
	} {
		// A twentieth of the rows are replaced each night.
		table := c.rows(0)
		_, shifts := nights(t, c.options, 8, func(night int) *planted {
			for i, row := range c.rows(night).rows {
				if i%20 == night {
					table.rows[i] = row
				}
			}
			return table
		})
		if slices.Max(shifts) > 0.02 {
			t.Errorf("%s: the boundaries moved past %.3f of the rows", name, shifts)
		}
	}
}

func TestARefitFindsARealChangeAtOnce(t *testing.T) {
	two := func() *planted { return newPlanted(1).blob(400, 1, 0, 0).blob(400, 1, 14, 0) }
	three := func() *planted { return two().blob(60, 1, 0, 14) }
	for name, c := range map[string][2]*planted{
		"a group appears":  {two(), three()},
		"a group vanishes": {three(), two()},
		"a group splits":   {two(), newPlanted(1).blob(400, 1, 0, 0).blob(200, 1, 14, -3).blob(200, 1, 14, 3)},
		"two groups merge": {three(), newPlanted(1).blob(400, 1, 0, 0).blob(460, 1.5, 8, 12)},
		"a gap opens":      {newPlanted(1).wedge(800, 0, 0), newPlanted(1).blob(400, 0.3, 1, 0.5).blob(400, 0.3, 4, 2)},
	} {
		for _, method := range []spectral.Method{spectral.Auto, spectral.KMeans, spectral.Gaussian} {
			results, _ := nights(t, spectral.Options{Method: method}, 2, func(night int) *planted { return c[night] })
			if r := results[1]; r.K != distinct(c[1].truth) || spectral.AdjustedRand(c[1].truth, r.Labels) < 0.9 {
				t.Errorf("%s, by %s: %d clusters with ARI %.2f", name, method, r.K, spectral.AdjustedRand(c[1].truth, r.Labels))
			}
		}
	}
}

func TestSegmentsMakeRoomForAGroupAndCloseAgain(t *testing.T) {
	tables := []*planted{newPlanted(1).wedge(2000, 0, 0), newPlanted(1).wedge(2000, 0, 0).blob(40, 0.2, -4, 6), newPlanted(1).wedge(2000, 0, 0)}
	results, _ := nights(t, spectral.Options{}, 3, func(night int) *planted { return tables[night] })
	first, with, without := results[0], results[1], results[2]
	if with.K != first.K+1 || !within(with.Labels, tables[1].truth) || without.K != first.K {
		t.Fatalf("%d segments, %d with the group, and %d without", first.K, with.K, without.K)
	}
	wantAgreement(t, first.Labels, with.Labels[:2000], 0.98)
	wantAgreement(t, first.Labels, without.Labels, 0.98)
}

func TestSlowChangeIsFollowedInSmallSteps(t *testing.T) {
	// The strip grows to twice its length. Its best thirds are then known.
	strip := func(night int) *planted { return newPlanted(1).box(2000, 3+0.1*float64(night), 0.5) }
	results, shifts := nights(t, spectral.Options{K: 3, Scale: spectral.ScaleNone}, 31, strip)
	best := (4 + 0.25) / (36 + 0.25)
	if left := strip(30).unexplained(results[30].Labels); left > 1.12*best || slices.Max(shifts) > 0.06 {
		t.Errorf("%.3f of the variance is left, against %.3f at best, after shifts of %.3f", left, best, shifts)
	}

	walk := func(night int) *planted {
		return newPlanted(uint64(night)).blob(300, 1, float64(night), 0).blob(300, 1, 8+float64(night), 0)
	}
	results, _ = nights(t, spectral.Options{}, 12, walk)
	if wantAgreement(t, walk(11).truth, results[11].Labels, 0.95); countTrue(results[11].Outlier) > 12 {
		t.Errorf("%d rows are outliers", countTrue(results[11].Outlier))
	}
}
