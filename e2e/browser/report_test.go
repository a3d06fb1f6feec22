// Package browser opens the reports that the command writes in headless Chromium.
package browser

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const markup = "</script><b>x"

func TestReportInABrowser(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newSession(t)
	s.write("odd.csv", strings.NewReplacer("body_mass_g", markup, "Biscoe", "<img src=x>").Replace(s.read("penguins.csv"))+
		"Adelie,Dream,95,3,120,9900,male,2008\n")
	s.fiedler("cluster", "odd.csv", "--exclude", "species,year,sex", "--max-k", "3")
	s.fiedler("models", "name-cluster", "odd", "1", markup)
	s.fiedler("cluster", "odd.csv", "--exclude", "species,year,sex", "--max-k", "2", "--report", "odd.html")
	charts := []string{"scatter", "cluster-1", "cluster-2", "moves", "sizes", "eigenvalues", "candidates", "matrix", "network", "ours", "kmeans"}
	b.open(s.path("odd.html"), 340)
	b.wantCharts(charts...)
	b.open(s.path("odd.html"), 1280)
	b.wantCharts(charts...)

	b.hoverFirstDot()
	for _, place := range []string{".tip", "nav", "#axis-x", "#columns", "#medians", "#outliers table"} {
		b.await(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q) ?? false`, place, markup))
	}
	if n := evaluate[int](b, `document.querySelectorAll("b, img").length`); n > 0 {
		t.Errorf("%d elements were made from the source's text", n)
	}

	groups := evaluate[[]string](b, `[...document.querySelectorAll("#axis-x optgroup")].map((group) => group.label)`)
	if want := []string{"Columns", "Principal components", "Spectral embedding", "Result"}; !slices.Equal(groups, want) {
		t.Errorf("axes: got %v, want %v", groups, want)
	}
	for i, chart := range []string{"scatter", "kmeans"} {
		b.changes(chart, func() { b.do(chromedp.SetValue(chromedp.CSS("#axis-x"), fmt.Sprint(i))) })
	}
	for _, chart := range []string{"scatter", "matrix", "network"} {
		b.changes(chart, func() { b.click(".chip") })
	}
	b.changes("scatter", func() { b.click("#space") })
	b.changes("scatter", func() {}) // It spins.
	b.click("#spin")
	b.await(`document.querySelector("#spin").ariaPressed === "false"`)
	top := evaluate[float64](b, `document.querySelector("#scatter").getBoundingClientRect().top`)
	b.changes("scatter", func() { b.do(chromedp.DragAndDropXY(600, top+100, 700, top+120, 2)) })
	if height := b.download(".save", "odd-scatter.png"); height < 2*(540+60) {
		t.Errorf("a picture %d pixels high has no room for a title and a legend", height)
	}

	t.Log("the other kinds of model")
	s.write("matrix.csv", "1,1,0,0\n1,1,0.1,0\n0,0.1,1,1\n0,0,1,1\n")
	s.write("words.csv", "word\napple\napples\nappled\nzygote\nzygotes\nzygotic\n")
	s.write("one.csv", "x,y\n1,2\n3,5\n")
	s.write("colors.csv", "color\n#ff0000\n#ee1100\n#dd0011\n#0000ff\n#1100ee\n#0011dd\n")
	s.writeFlowers()
	for _, model := range []struct{ arguments, charts, shows string }{
		{"matrix.csv --input matrix -k 2", "scatter eigenvalues matrix-eigenvalues matrix network", "#parameters"},
		{"words.csv --distance edit -k 2", "scatter eigenvalues matrix network", ".profile .detail"},
		{"one.csv --method kmeans -k 1", "scatter matrix", "#parameters"},
		{"colors.csv -k 2", "scatter eigenvalues matrix network ours kmeans", `.swatches [style*="#ee1100"]`},
		{"flowers -k 3", "scatter eigenvalues matrix network ours kmeans", `.thumbnails img[alt^="poppy"]`},
	} {
		s.fiedler(append([]string{"cluster", "--report", "other.html"}, strings.Fields(model.arguments)...)...)
		b.open(s.path("other.html"), 800)
		b.wantCharts(strings.Fields(model.charts)...)
		b.await(fmt.Sprintf(`document.querySelector(%q)?.offsetWidth > 0`, model.shows))
	}
}
