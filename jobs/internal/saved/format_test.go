package saved

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/columns"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

var sources = []table.Column{
	{Name: "spend", Kind: table.Number, Type: "double precision"},
	{Name: "joined", Kind: table.Time, Type: "date"},
	{Name: "plan", Kind: table.Text, Type: "text"},
	{Name: "active", Kind: table.Boolean, Type: "boolean"},
	{Name: "place", Kind: table.Vector, Type: "real[]"},
}

// fit models two kinds of customer: 60 small ones, then 40 large ones.
func fit(t testing.TB) *Model {
	r := rand.New(rand.NewPCG(1, 1))
	batch := &table.Batch{Rows: 100, Columns: make([]table.Values, len(sources))}
	for i := range batch.Rows {
		large, c := float64(i/60), batch.Columns
		c[0].Numbers = append(c[0].Numbers, 20+80*large+5*r.NormFloat64())
		c[1].Numbers = append(c[1].Numbers, 1.7e9+1e6*r.NormFloat64())
		c[2].Blobs.Append([]byte([]string{"free", "pro"}[i/60]))
		c[3].Numbers = append(c[3].Numbers, float64(r.IntN(2)))
		c[4].Vectors.Append(10*large+r.NormFloat64(), r.NormFloat64())
	}
	selection, err := columns.Select(table.Schema{Columns: sources}, nil, spec.ClusterOptions{})
	check(t, err)
	fitted, err := selection.Fit(t.Context(), encode.NewSample(batch, slices.Repeat([]float64{1}, 100), 100), nil)
	check(t, err)
	result, err := spectral.FitRows(t.Context(), fitted.Plan.Read(batch), spectral.Options{K: 2, Scale: spectral.ScaleNone})
	check(t, err)
	return &Model{
		Features: fitted.Plan, Spectral: result.Model, Stats: fitted.Plan.NewStats(2), Summary: result.Summary,
		Clusters: []Cluster{{ID: 1, Name: "small", Size: 60}, {ID: 7, Size: 40}}, Rows: 100,
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestModelsSurviveSaving(t *testing.T) {
	m := fit(t)
	data, err := m.Encode()
	check(t, err)
	fresh, err := Decode(data)
	check(t, err)
	if again, err := fresh.Encode(); err != nil || !slices.Equal(again, data) {
		t.Errorf("a decoded model is encoded differently: %v", err)
	}
	if got := fresh.IDs([]int{2, 0, 1}); !slices.Equal(got, []int32{7, 0, 1}) {
		t.Errorf("ids %v", got)
	}
}

func TestDecodeSaysWhatIsWrong(t *testing.T) {
	data, err := fit(t).Encode()
	check(t, err)
	newer := slices.Clone(data)
	binary.LittleEndian.PutUint32(newer[len(magic):], version+1)
	for want, data := range map[string][]byte{"not a Fiedler model": []byte("x,y\n"), "cut short": data[:len(data)-1], "upgrade": newer} {
		if _, err := Decode(data); !spec.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

// FuzzDecode goes past the checksum: whatever decodes must be safe to use.
func FuzzDecode(f *testing.F) {
	data, err := fit(f).Encode()
	check(f, err)
	f.Add(data[headerSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		m, err := decodeBody(body)
		if err != nil || m.Features == nil {
			return
		}
		batch, err := m.Features.Batch([]map[string]any{
			{"spend": 21, "joined": "2023-11-14", "plan": "free", "active": true, "place": []float32{0, 0}},
			{"spend": 99.5, "plan": "new"},
		})
		if err == nil {
			_, _, err = m.ClassifyBatch(t.Context(), m.Features.Sources(), batch)
		}
		if err != nil && !spec.IsRefusal(err) {
			t.Error(err)
		}
		_, err = profile.Describe(t.Context(), m.Features, m.Stats, &m.Sample, m.ClusterIDs())
		check(t, err)
		m.Sample.Portraits(m.Features, m.ClusterIDs())
		profile.Shifts(m.Features, m.Features.Basis, m.Stats)
	})
}
