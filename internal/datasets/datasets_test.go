package datasets

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestReadSeparatesFeaturesFromReferences(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tiny.csv")
	if err := os.WriteFile(path, []byte("x1,label1,x2,label2\n1,7,2,a\n3,0,4,b\n5,7,6,c\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want := Set{"tiny", mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6}), [][]int{{1, 0, 1}, {1, 2, 3}}}
	got, err := Read(path)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v, want %v", got, err, want)
	}
	if _, kept := WithoutNoise(got.References[0], got.References[1]); Clusters(got.References[0]) != 1 || !reflect.DeepEqual(kept, []int{1, 3}) {
		t.Errorf("noise was counted: %d clusters, labels %v", Clusters(got.References[0]), kept)
	}
}
