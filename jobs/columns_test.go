package jobs_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/spectral"
)

var epoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func TestSkipsWhatIsNoFeatureUnlessNamed(t *testing.T) {
	n := 0
	s, _ := generate("x,y,line,storeId,zip,created_at,notes,amount,country,rare,cluster,confidence", 200, 2, 1, func(r *rand.Rand, g int) row {
		n++
		var rare any
		if n%9 == 0 {
			rare = r.Float64()
		}
		return append(blob(r, g), n, r.IntN(9), 10000+r.IntN(4), epoch.Add(time.Duration(n)*time.Hour),
			fmt.Sprint("called on day ", n), fmt.Sprint(r.Float64()), "FR", rare, g, r.Float64())
	})
	used, skipped := cluster(t, s, `{"k": 2}`).used()
	if used != "x,y" {
		t.Errorf("used %s, want x,y", used)
	}
	for name, why := range map[string]string{
		"id": "the key", "line": "a row number", "storeId": "an id", "zip": "a code", "created_at": "audit", "notes": "free text",
		"amount": "numbers or codes held as text", "country": "constant", "rare": "89% NULL", "cluster": "earlier result", "confidence": "earlier result",
	} {
		if !strings.Contains(skipped[name], why) {
			t.Errorf("%s is skipped as %q, want %q", name, skipped[name], why)
		}
	}
	if used, _ = cluster(t, s, `{"k": 2, "types": {"zip": "category"}, "weights": {"line": 0.1, "y": 0}}`).used(); used != "x,line,zip" {
		t.Errorf("used %s, want x,line,zip", used)
	}
	for name, want := range map[string]feature.Type{"amount": feature.Number, "notes": feature.Words, "country": feature.Category} {
		if got := cluster(t, s, `{"k": 1, "columns": "`+name+`"}`).Model.Features.Columns[0].Type; got != want {
			t.Errorf("%s, when named, is read as %s, want %s", name, got, want)
		}
	}
}

func mutate(r *rand.Rand, word, alphabet string) string {
	letters := []byte(word)
	letters[r.IntN(len(letters))] = alphabet[r.IntN(len(alphabet))]
	return string(letters)
}

func swatch(r *rand.Rand, g int) color.RGBA {
	c := [3]uint8{uint8(r.IntN(40)), uint8(r.IntN(40)), uint8(r.IntN(40))}
	c[g] += 200
	return color.RGBA{c[0], c[1], c[2], 255}
}

func TestEachTypeClustersAndClassifies(t *testing.T) {
	for name, tc := range map[string]struct {
		columns, options string
		values           func(r *rand.Rand, g int) row
		distance         spectral.Distance
		profile          string
	}{
		"dates": {"signup", ``, func(r *rand.Rand, g int) row {
			return row{epoch.AddDate(g, 0, 0).Add(time.Duration(r.NormFloat64()*200) * time.Hour)}
		}, spectral.Euclidean, "signup 202"},
		"colours": {"paint", ``, func(r *rand.Rand, g int) row {
			c := swatch(r, g)
			return row{fmt.Sprintf("#%02X%02x%02x", c.R, c.G, c.B)}
		}, spectral.Euclidean, "paint around #"},
		"embedding": {"embedding,other", ``, func(r *rand.Rand, g int) row {
			v, length := make([]float64, 48), math.Exp(2*r.NormFloat64())
			for j := range v {
				v[j] = length * (0.3*r.NormFloat64() + float64((j+g)%3-1))
			}
			return row{v, 1e6 * r.Float64()}
		}, spectral.Cosine, ""},
		"array beside a number": {"v,other", ``, func(r *rand.Rand, g int) row {
			return row{[]float64{float64(g) + r.NormFloat64()/20, r.NormFloat64() / 20}, 1e6 * r.Float64()}
		}, spectral.Euclidean, "v[1] "},
		"words": {"word,other", `"distance": "edit",`, func(r *rand.Rand, g int) row {
			return row{mutate(r, []string{"strawberry", "television", "kaleidoscope"}[g], "xyz") + strings.Repeat("s", r.IntN(2)), r.Float64()}
		}, spectral.Edit, ""},
		"places across the date line": {"lng,height,lat", `"distance": "haversine",`, func(r *rand.Rand, g int) row {
			return row{math.Remainder([]float64{180, 20, -70}[g]+r.NormFloat64(), 360), 1e4 * r.Float64(), 10*float64(g) + r.NormFloat64()}
		}, spectral.Haversine, "lat "},
		"answers": {columnNames(8), `"distance": "hamming",`, func(r *rand.Rand, g int) row { return categories(r, g, 8, 4, 0.85) }, spectral.Hamming, "mostly"},
		"sequences": {"dna", `"distance": "hamming",`, func(r *rand.Rand, g int) row {
			return row{mutate(r, mutate(r, []string{"AAAACCCCGGGG", "CCCCGGGGTTTT", "TTTTAAAACCCC"}[g], "ACGT"), "ACGT")}
		}, spectral.Hamming, ""},
		"tags": {"tags", `"distance": "jaccard",`, func(r *rand.Rand, g int) row {
			return row{fmt.Sprintf("core%d, t%d-%d, t%[1]d-%[4]d, any%d", g, g, r.IntN(4), r.IntN(4), r.IntN(9))}
		}, spectral.Jaccard, "has core"},
		"baskets": {"items", `"distance": "jaccard",`, func(r *rand.Rand, g int) row {
			var items []float64
			for _, item := range r.Perm(8)[:4+r.IntN(3)] {
				items = append(items, float64(1000*(g+1)+item))
			}
			return row{items}
		}, spectral.Jaccard, "has "},
		"images": {"photo,other", ``, func(r *rand.Rand, g int) row {
			img := image.NewRGBA(image.Rect(0, 0, 8+r.IntN(8), 8+r.IntN(8)))
			draw.Draw(img, img.Bounds(), image.NewUniform(swatch(r, g)), image.Point{}, draw.Src)
			var file bytes.Buffer
			check(t, png.Encode(&file, img))
			return row{file.Bytes(), r.Float64()}
		}, spectral.Euclidean, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, truth := generate(tc.columns, 150, 3, 1, tc.values)
			v := cluster(t, s, `{`+tc.options+`"k": 3}`)
			if score := agreement(v.labels, truth); score < 0.95 || v.Parameters.Distance != tc.distance {
				t.Errorf("ARI %.2f with distance %s and columns %+v", score, v.Parameters.Distance, v.Columns)
			}
			if !slices.ContainsFunc(v.Clusters, func(c saved.Cluster) bool { return strings.Contains(c.Profile.Summary, tc.profile) }) {
				t.Errorf("no profile has %q: %+v", tc.profile, v.Clusters)
			}
			if pictured := v.Model.Sample.Thumbnails != nil; pictured != (name == "images") {
				t.Errorf("has thumbnails: %v", pictured)
			}

			fresh, truth := generate(tc.columns, 90, 3, 2, tc.values)
			_, labels := classify(t, v, fresh)
			if score := agreement(labels, truth); score < 0.95 {
				t.Errorf("ARI %.2f on fresh rows", score)
			}
			records := make([]model.Record, len(fresh.rows))
			for i, r := range fresh.rows {
				records[i] = model.Record{}
				for j, c := range fresh.schema.Columns {
					records[i][c.Name] = r[j]
				}
			}
			m, err := model.Decode(v.Encoded)
			check(t, err)
			got, err := m.Explain(t.Context(), records)
			check(t, err)
			for i, c := range got {
				if want := labels[strconv.Itoa(i)]; c.Cluster != want.cluster || c.Outlier != want.outlier || c.Cluster != 0 && (c.RunnerUp == 0 || c.RunnerUp == c.Cluster) {
					t.Fatalf("record %d is %+v, but the job gave %+v", i, c, want)
				}
			}
		})
	}
}

func TestWeightsDecideWhichColumnSplits(t *testing.T) {
	var plans []int
	s, sides := generate("x,plan", 400, 2, 1, func(r *rand.Rand, g int) row {
		plans = append(plans, r.IntN(2))
		return row{12*float64(g) + r.NormFloat64(), strconv.Itoa(plans[len(plans)-1])}
	})
	for options, truth := range map[string][]int{`{"k": 2}`: sides, `{"k": 2, "weights": {"plan": 3}}`: plans} {
		if score := agreement(cluster(t, s, options).labels, truth); score < 1 {
			t.Errorf("%s: ARI %.2f", options, score)
		}
	}
}

func TestRoundedColumnDoesNotSliceTheGraph(t *testing.T) {
	t.Parallel()
	s, _ := generate("age,income", 8000, 1, 1, func(r *rand.Rand, _ int) row {
		return row{int(40 + 4*r.NormFloat64()), 5e4 + 1e4*r.NormFloat64()}
	})
	if v := cluster(t, s, ""); v.K != 1 {
		t.Errorf("one blob gave %d clusters", v.K)
	}
}

func TestRandomColoursAreGathered(t *testing.T) {
	s, _ := generate("color", 70, 1, 123, func(r *rand.Rand, _ int) row { return row{fmt.Sprintf("#%06x", r.IntN(1<<24))} })
	for _, options := range []string{``, `{"k": 5}`} {
		v := cluster(t, s, options)
		_, labels := classify(t, v, s)
		for key, l := range v.labels {
			if l.cluster == 0 || labels[key].cluster != l.cluster {
				t.Fatalf("colour %s has label %+v and classification %+v", key, l, labels[key])
			}
		}
	}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	wide, _ := generate("v", 3, 1, 0, func(*rand.Rand, int) row { return row{make([]float64, 20_001)} })
	_, err := run(t.Context(), &sink{source: wide}, "", nil)
	wantRefusal(t, err, `column "v" a row has more than 20,000 numbers`)

	varied, _ := generate("serial", 10_001, 1, 0, func(r *rand.Rand, _ int) row { return row{r.Int()} })
	_, err = run(t.Context(), &sink{source: varied}, `{"types": {"serial": "category"}}`, nil)
	wantRefusal(t, err, `"serial" has more than 10,000 different values`)
}
