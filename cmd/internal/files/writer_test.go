package files

import (
	"errors"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/storage"
)

func TestCellsNeverBecomeFormulas(t *testing.T) {
	for _, cell := range []string{"=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\tx", "-2 cmd|x", "-Inf"} {
		if got := asText(cell); got != "'"+cell {
			t.Errorf("%q is written as %q", cell, got)
		}
	}
	for _, cell := range []string{"", "-", "-1.5", "+3", "-1e-9", "-1.234,5", "-$5", "-12%", "a=b"} {
		if got := asText(cell); got != cell {
			t.Errorf("%q is written as %q", cell, got)
		}
	}
}

func writeLabels(t *testing.T, content string, labels Rows) (string, error) {
	t.Helper()
	f, err := Open(t.Context(), Stdin, strings.NewReader(content), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var out strings.Builder
	err = f.WriteLabels(t.Context(), &out, CSV, labels)
	return out.String(), err
}

func TestOwnRowsComeBeforeTheirLabels(t *testing.T) {
	got, err := writeLabels(t, "Title\n\n=id;x;cluster\n007;-1,50;@a\n\n008;NA;b\n009;2;b\n", func(put func(*storage.ResultRow) error) error {
		return errors.Join(put(&storage.ResultRow{Cluster: 2, Confidence: 0.9, ClusterName: "=big"}), put(&storage.ResultRow{Reason: "x is missing"}), put(&storage.ResultRow{Cluster: 1, Outlier: true}))
	})
	const want = "'=id,x,cluster_2,cluster,confidence,outlier,reason,cluster_name\n" +
		"007,\"-1,50\",'@a,2,0.9,false,,'=big\n008,NA,b,,,,x is missing,\n009,2,b,1,0,true,,\n"
	if err != nil || got != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestLabelsMustMatchTheRows(t *testing.T) {
	const rows = 2048
	for _, count := range []int{0, rows - 1, rows, rows + 1, 3 * rows} {
		_, err := writeLabels(t, "x\n"+strings.Repeat("1\n", rows), func(put func(*storage.ResultRow) error) (err error) {
			for i := 0; i < count && err == nil; i++ {
				err = put(&storage.ResultRow{Cluster: 1})
			}
			return err
		})
		if (err == nil) != (count == rows) {
			t.Errorf("%d labels for %d rows: got %v", count, rows, err)
		}
	}
	failure := errors.New("connection lost")
	if _, err := writeLabels(t, "x\n1\n", func(func(*storage.ResultRow) error) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v, want %v", err, failure)
	}
}
