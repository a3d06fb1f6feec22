package neighbors

import (
	"archive/zip"
	"io/fs"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/fiedlerdb/fiedler/internal/seq"
)

// storedExamples are the rows of the indexes in testdata, which must never change.
func storedExamples() []example {
	return append(examples(20),
		example{"precise", Metric{Name: cosine}, blobs(20, 3)},
		example{"cells", Metric{}, blobs(300, 2)},
		example{"graph", Metric{Name: edit}, words(300, 8)},
		example{"projected", Metric{}, lifted(blobs(20, 2), 130).mapped(math.Round)},
	)
}

func TestFirstFormatStillOpens(t *testing.T) {
	files, err := zip.OpenReader("testdata/format1.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	for _, e := range storedExamples() {
		data, err := fs.ReadFile(files, e.name)
		if err != nil {
			t.Fatal(err)
		}
		x, err := Unmarshal(data, e.metric.Func)
		if err != nil {
			t.Fatalf("%s: %v", e.name, err)
		}
		if got, want := x.Between(0, 1), e.metric.Distance(e.rows[0], e.rows[1]); !scalar.EqualWithinRel(got, want, 0.01) {
			t.Errorf("%s: Between = %v, want %v", e.name, got, want)
		}
		if got := search(x, e.rows[7:8], 1); e.metric.Distance(e.rows[7], e.rows[got.Index[0]]) != 0 {
			t.Errorf("%s: row 7 finds %+v", e.name, got)
		}
		if got := recall(e.metric, e.rows, nil, mustSelf(t, x, 3), 10); got != 1 {
			t.Errorf("%s: recall is %v", e.name, got)
		}
	}
}

func encodedExamples(t testing.TB, n int) (all [][]byte) {
	t.Helper()
	for i, e := range examples(n) {
		data, err := mustBuild(t, e.rows, Config{Metric: e.metric, Precise: i%4 == 2}).MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, data)
	}
	return all
}

// useIfValid requires that whatever decodes can be used, and gives rows that exist.
func useIfValid(t *testing.T, data []byte) {
	t.Helper()
	x, err := Unmarshal(data, func(a, b []float64) float64 { return float64(len(a) + len(b)) })
	if err != nil {
		return
	}
	found := search(x, blobs(2, max(1, x.columns)), 3)
	for i, id := range found.Index {
		if id < 0 || int(id) >= x.Len() || !(found.Distance[i] >= 0) {
			t.Fatalf("an index of %d rows gives %+v", x.Len(), found)
		}
	}
	if x.Len() < 50 {
		mustSelf(t, x, 2)
		if _, err := x.Bridges(t.Context(), seq.UpTo[int32](x.Len()), x.Len()); err != nil {
			t.Fatal(err)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, data := range append(encodedExamples(f, 5), encodedExamples(f, fewRows+1)...) {
		f.Add(data)
	}
	f.Fuzz(useIfValid)
}

func TestDamagedIndexIsRefusedOrHarmless(t *testing.T) {
	skipIfShort(t)
	r := random(5)
	for _, data := range append(encodedExamples(t, 9), encodedExamples(t, fewRows+1)...) {
		for range 60 {
			if _, err := Unmarshal(data[:r.IntN(len(data))], notAMetric); err == nil {
				t.Fatal("a truncated index was accepted")
			}
			at := r.IntN(len(data))
			was := data[at]
			data[at] = byte(r.Uint32())
			useIfValid(t, data)
			data[at] = was
		}
	}
}

func TestUnmarshalNamesWhatItLacks(t *testing.T) {
	data, _ := mustBuild(t, blobs(3, 1), Config{Metric: Metric{Func: notAMetric}}).MarshalBinary()
	if _, err := Unmarshal(data, nil); err == nil || !strings.Contains(err.Error(), "distance function") {
		t.Errorf("without the function: got %v", err)
	}
	data[0]++
	if _, err := Unmarshal(data, notAMetric); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("with a later format: got %v", err)
	}
}
