package spectral_test

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral"
)

func roundTrip(t *testing.T, m *spectral.Model) *spectral.Model {
	t.Helper()
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var decoded spectral.Model
	if err := decoded.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	return &decoded
}

func TestClassifiesFreshRowsAndRecallsItsOwn(t *testing.T) {
	for name, tc := range map[string]struct {
		plant func(p *planted) *planted
		far   float64
	}{
		"crescents":   {func(p *planted) *planted { return p.crescents(2000) }, 5},
		"small blobs": {func(p *planted) *planted { return p.blob(60, 1, 0, 0).blob(60, 0.1, 9, 0) }, 20},
		"wide blobs": {func(p *planted) *planted {
			return p.blob(1500, 1, make([]float64, 200)...).blob(1500, 1, slices.Repeat([]float64{1}, 200)...)
		}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			known, fresh := tc.plant(newPlanted(1)), newPlanted(2)
			for len(fresh.rows) < 2000 {
				more := tc.plant(newPlanted(fresh.Uint64()))
				fresh.rows, fresh.truth = append(fresh.rows, more.rows...), append(fresh.truth, more.truth...)
			}
			r := mustFit(t, known.matrix(), spectral.Options{MaxK: 2})
			model := roundTrip(t, r.Model)
			if own := mustClassify(t, model, known.matrix()); !reflect.DeepEqual(own, r.Assignments) {
				t.Error("the training rows did not get their own results back")
			}
			a := mustClassify(t, model, fresh.matrix())
			wantAgreement(t, slices.Concat(known.truth, fresh.truth), slices.Concat(r.Labels, a.Labels), 0.995)
			if outliers := countTrue(a.Outlier); outliers >= len(a.Outlier)/100 {
				t.Errorf("%d of %d fresh rows are outliers", outliers, len(a.Outlier))
			}
			for _, x := range []float64{tc.far, 1e300} {
				row := slices.Repeat([]float64{x}, len(known.rows[0]))
				if far := mustClassify(t, model, mat.NewDense(1, len(row), row)); !far.Outlier[0] || far.Labels[0] == 0 || !(far.Confidence[0] < 0.7) {
					t.Errorf("a row at %g got %+v", x, far)
				}
			}
		})
	}
}

func TestAnEmptyModelIsRefused(t *testing.T) {
	for _, m := range []*spectral.Model{{}, nil} {
		_, err := m.MarshalBinary()
		wantRefusal(t, err, "empty")
		_, err = m.Classify(t.Context(), mat.NewDense(1, 1, nil))
		wantRefusal(t, err, "empty")
	}
}

func TestConfidenceIsLowWhereLabelsAreWrong(t *testing.T) {
	p := newPlanted(1).blob(2000, 1, 0, 0).blob(2000, 1, 3.5, 0)
	r := mustFit(t, p.matrix(), spectral.Options{K: 2})
	for i, confidence := range r.Confidence {
		if fromBoundary := math.Abs(p.rows[i][0] - 1.75); confidence < 0.9 && fromBoundary > 0.8 && !r.Outlier[i] {
			t.Errorf("row %v has confidence %v", p.rows[i], confidence)
		}
	}
	if slices.Min(r.Confidence) > 0.7 {
		t.Errorf("no row is in doubt: the least confidence is %v", slices.Min(r.Confidence))
	}
}

func TestStringsByEditDistance(t *testing.T) {
	random := newPlanted(1)
	var words spectral.Strings
	var truth []int
	for i := range 360 {
		word := []rune([]string{"spectral clustering", "σχεσιακή βάση δεδομένων", "queue worker"}[i%3])
		word[random.IntN(len(word))] = 'a' + random.Int32N(26)
		at := random.IntN(len(word))
		words, truth = append(words, string(slices.Delete(word, at, at+1))), append(truth, i%3)
	}
	r, err := spectral.FitRows(t.Context(), words[:300], spectral.Options{K: 3, Distance: spectral.Edit})
	if err != nil {
		t.Fatal(err)
	}
	a, err := roundTrip(t, r.Model).ClassifyRows(t.Context(), words[300:])
	if err != nil {
		t.Fatal(err)
	}
	wantAgreement(t, truth, slices.Concat(r.Labels, a.Labels), 1)
}

func TestItemsWithTheCallersDistance(t *testing.T) {
	onClock := func(a, b float64) float64 { return math.Abs(math.Remainder(a-b, 24)) }
	p := newPlanted(1).blob(200, 0.7, 24).blob(200, 0.7, 12)
	var hours []float64
	for _, row := range p.rows {
		hours = append(hours, math.Mod(math.Round(row[0]*60)/60, 24))
	}
	r, err := spectral.FitItems(t.Context(), hours, onClock, spectral.Options{K: 2})
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(r.Model)
	if err != nil {
		t.Fatal(err)
	}
	model := spectral.ItemModel[float64]{Distance: onClock}
	if err := json.Unmarshal(data, &model); err != nil {
		t.Fatal(err)
	}
	a, err := model.Classify(t.Context(), []float64{0.01, 23.99, 12.345})
	if err != nil {
		t.Fatal(err)
	}
	wantAgreement(t, append(p.truth, 1, 1, 2), slices.Concat(r.Labels, a.Labels), 1)
}

func FuzzModelDecoder(f *testing.F) {
	data := datasets.Blobs(20, 2, 2, 1).Data
	for _, o := range []spectral.Options{{K: 2}, {K: 2, Method: spectral.KMeans}, {K: 2, Scale: spectral.ScaleStandard, Method: spectral.KNN}} {
		r, err := spectral.Fit(f.Context(), data, o)
		if err != nil {
			f.Fatal(err)
		}
		encoded, err := r.Model.MarshalBinary()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(encoded)
		f.Add(encoded[:len(encoded)-5])
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var m spectral.Model
		if m.UnmarshalBinary(encoded) != nil {
			return
		}
		a, err := m.Classify(t.Context(), data)
		if err != nil {
			wantRefusal(t, err, "columns")
		} else if slices.Max(a.Labels) > m.K() {
			t.Errorf("labels %v from a model of %d clusters", a.Labels, m.K())
		}
	})
}
