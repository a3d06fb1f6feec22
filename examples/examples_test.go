package examples_test

import (
	"encoding/csv"
	"encoding/json"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/sketch"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/spectral"
)

// checks says what each script must have written.
var checks = map[string]func(r results){
	"spirals.sh": func(r results) {
		for _, method := range []string{"auto", "knn", "gaussian", "threshold"} {
			r.wantTruth("spirals-"+method+".csv", 1)
		}
		if got := r.agreement("spirals-kmeans.csv", "truth"); got > 0.2 {
			r.Errorf("k-means follows the spirals: ARI %v", got)
		}
	},
	"moons.sh": func(r results) { r.wantTruth("moons-classified.csv", 0.98) }, // 99.5% right.
	"radius.sh": func(r results) {
		for _, run := range []string{"0.1", "0.2", "auto"} {
			r.wantTruth("arcs-"+run+".csv", 0.99)
		}
		for _, run := range []string{"0.05", "0.4"} {
			if slices.Contains(r.column("arcs-"+run+".csv", "cluster"), "") {
				r.Errorf("radius %s left a row without a cluster", run)
			}
		}
	},
	"numbers.sh": func(r results) {
		for _, file := range []string{"numbers-open.csv", "numbers-up-to-4.csv"} {
			c := r.column(file, "cluster") // Of 1, 2, 10, 12, 3, 1, 13, 25.
			if !same(c[0], c[1], c[4], c[5]) || !same(c[2], c[3], c[6]) || same(c[0], c[2]) {
				r.Errorf("%s: clusters %v", file, c)
			}
		}
		if c := r.column("numbers-radius.csv", "cluster"); !same(c[0], c[5]) || same(c[0], c[8]) || slices.Contains(c, "") {
			r.Errorf("radius 0.1: clusters %v", c)
		}
	},
	"manhattan.sh": func(r results) {
		if c := r.column("six-manhattan.csv", "cluster"); !same(c[0], c[3]) || !same(c[2], c[4], c[5]) || slices.Max(c) > "2" {
			r.Errorf("six points: clusters %v", c)
		}
		r.wantTruth("blobs-manhattan.csv", 0.9)
	},
	"blocks.sh": func(r results) {
		var outcome struct {
			Values []float64 `json:"matrix_eigenvalues"`
		}
		r.must(json.Unmarshal([]byte(r.read("blocks.json")), &outcome))
		if !slices.EqualFunc(outcome.Values, []float64{3, 3, 0, 0, 0, 0}, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			r.Errorf("eigenvalues %v", outcome.Values)
		}
		for _, file := range []string{"blocks-labels.csv", "noisy-blocks-labels.csv"} {
			if c := r.column(file, "cluster"); !same(c[:3]...) || !same(c[3:]...) || same(c[0], c[3]) {
				r.Errorf("%s: clusters %v", file, c)
			}
		}
	},
	"iris.sh": func(r results) {
		all := strings.Join(r.column("iris-labels.csv", "cluster"), "")
		if sizes := []int{strings.Count(all, "1"), strings.Count(all, "2"), strings.Count(all, "3")}; !slices.Equal(sizes, []int{63, 50, 37}) {
			r.Errorf("sizes %v, want those that R gives: 63, 50, 37", sizes)
		}
	},
	"colors.sh": func(r results) {
		fitted, gathered := r.column("colors-fitted.csv", "cluster"), r.column("colors-gathered.csv", "cluster")
		if !slices.Equal(fitted, gathered) || same(gathered...) {
			r.Errorf("fitted %v, gathered %v", fitted, gathered)
		}
		if color := r.column("colors.csv", "color")[0]; !strings.Contains(r.read("colors.html"), "--color: "+color) {
			r.Errorf("the report has no swatch of %s", color)
		}
	},
	"slices.sh": func(r results) {
		for i, file := range []string{"tissue-1.png", "tissue-2.png"} {
			img, err := png.Decode(strings.NewReader(r.read(file)))
			r.must(err)
			_, tissues := sketch.Chest(256, uint64(i+1))
			colors := make([]int, len(tissues))
			for at := range colors {
				red, green, _, _ := img.At(at%256, at/256).RGBA()
				colors[at] = int(red + green>>8)
			}
			if got := spectral.AdjustedRand(tissues, colors); got < 0.98 {
				r.Errorf("%s: ARI %v", file, got)
			}
		}
	},
	"flowers.sh": func(r results) {
		for _, file := range []string{"flowers.csv", "new-flowers.csv"} {
			if got := r.agreement(file, "file"); got != 1 {
				r.Errorf("%s: ARI %v", file, got)
			}
		}
	},
}

func TestExamples(t *testing.T) {
	work := results{t, t.TempDir()}
	binary, remove := testenv.Binary()
	t.Cleanup(remove)
	work.run(exec.Command("go", "run", "./generate", work.dir))
	scripts, err := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*.sh"))
	work.must(err)
	if len(scripts) != len(checks) {
		t.Fatalf("%d scripts and %d checks", len(scripts), len(checks))
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			r, cmd := results{t, work.dir}, exec.Command(script)
			cmd.Dir = r.dir
			cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "FIEDLER_DATABASE_URL="+testenv.Database(t))
			r.run(cmd)
			checks[filepath.Base(script)](r)
		})
	}
}

// results is the folder that the scripts write to.
type results struct {
	*testing.T
	dir string
}

func (r results) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r results) run(cmd *exec.Cmd) {
	r.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func (r results) read(file string) string {
	r.Helper()
	content, err := os.ReadFile(filepath.Join(r.dir, file))
	r.must(err)
	return string(content)
}

func (r results) column(file, name string) (cells []string) {
	r.Helper()
	rows, err := csv.NewReader(strings.NewReader(r.read(file))).ReadAll()
	r.must(err)
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return cells
}

// agreement scores the clusters against a column, up to the first hyphen of its cells.
func (r results) agreement(file, truth string) float64 {
	r.Helper()
	numbered := func(name string) (labels []int) {
		numbers := map[string]int{}
		for _, cell := range r.column(file, name) {
			cell, _, _ = strings.Cut(cell, "-")
			if numbers[cell] == 0 {
				numbers[cell] = len(numbers) + 1
			}
			labels = append(labels, numbers[cell])
		}
		return labels
	}
	return spectral.AdjustedRand(numbered(truth), numbered("cluster"))
}

func (r results) wantTruth(file string, least float64) {
	r.Helper()
	if got := r.agreement(file, "truth"); !(got >= least) {
		r.Errorf("%s: ARI %.3f, want %v", file, got, least)
	}
}

func same(clusters ...string) bool { return len(slices.Compact(slices.Clone(clusters))) == 1 }
