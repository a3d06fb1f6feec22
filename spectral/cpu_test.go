package spectral_test

import (
	"encoding/gob"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/spectral"
)

// savedFit is a model, its rows, and what it said of them where it was fitted.
type savedFit struct {
	Model *spectral.Model
	Rows  *mat.Dense
	Own   spectral.Assignments
}

// The test runs itself again with vector instructions switched off, to classify there. FIEDLER_TEST_OTHER_CPU
// replaces those runs with a command that runs these tests as built for another architecture.
func TestOwnRowsGetTheSameResultsOnAnyCPU(t *testing.T) {
	const variable = "FIEDLER_TEST_FITS"
	if path := os.Getenv(variable); path != "" {
		classifySaved(t, path)
		return
	}
	wide, narrow := datasets.Blobs(2200, 1000, 1, 1).Data, datasets.Blobs(300, 40, 1, 2).Data
	var flat mat.Dense // Its components leave nothing out.
	flat.Mul(wide.Slice(0, 2200, 0, 3), wide.Slice(0, 3, 0, 1000))
	fits := map[string]savedFit{}
	for name, tc := range map[string]struct {
		rows    *mat.Dense
		options spectral.Options
	}{
		"projected":        {wide, spectral.Options{K: 5, Distance: spectral.Cosine}},
		"in a subspace":    {&flat, spectral.Options{K: 5}},
		"not projected":    {narrow, spectral.Options{K: 5, Distance: spectral.Correlation}},
		"double precision": {narrow, spectral.Options{K: 5, Distance: spectral.Cosine, Method: spectral.KNN}},
	} {
		r := mustFit(t, tc.rows, tc.options)
		fits[name] = savedFit{r.Model, tc.rows, r.Assignments}
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "fits"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := gob.NewEncoder(file).Encode(fits); err != nil {
		t.Fatal(err)
	}
	commands := [][]string{{"GODEBUG=cpu.avx512f=off", os.Args[0]}, {"GODEBUG=cpu.all=off", os.Args[0]}}
	if other := os.Getenv("FIEDLER_TEST_OTHER_CPU"); other != "" {
		commands = [][]string{strings.Fields(other)}
	}
	for _, command := range commands {
		cmd := exec.CommandContext(t.Context(), "env", append(command, "-test.run=^"+t.Name()+"$")...)
		cmd.Env = append(os.Environ(), variable+"="+file.Name())
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("with %s: %v\n%s", command, err, out)
		}
	}
}

func classifySaved(t *testing.T, path string) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var fits map[string]savedFit
	if err := gob.NewDecoder(file).Decode(&fits); err != nil {
		t.Fatal(err)
	}
	for name, fit := range fits {
		if !reflect.DeepEqual(mustClassify(t, fit.Model, fit.Rows), fit.Own) {
			t.Errorf("%s: the fitted rows got other results", name)
		}
	}
}
