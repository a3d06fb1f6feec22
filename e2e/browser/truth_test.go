package browser

import (
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fiedlerdb/fiedler/internal/sketch"
)

func wantRow(t *testing.T, rows []string, want string) {
	t.Helper()
	if !slices.Contains(rows, want) {
		t.Errorf("no row %q in %q", want, rows[:min(len(rows), 40)])
	}
}

func TestAMatrixShowsItsOwnValues(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newSession(t)
	s.write("m.csv", "name,a,b,c,d\na,0.9,0.56,0,0\nb,0.56,0.9,0.1,0\nc,0,0.1,0.9,0.56\nd,0,0,0.56,0.9\n")
	s.fiedler("cluster", "m.csv", "--input", "matrix", "-k", "2", "--report", "m.html")
	b.open(s.path("m.html"), 1000)
	var values []string
	for _, row := range b.table("matrix")[1:] {
		values = append(values, row[strings.LastIndex(row, "|")+1:])
	}
	if slices.Sort(values); strings.Join(values, " ") != "0 0 0 0.1 0.56 0.56 0.9 0.9 0.9 0.9" {
		t.Errorf("the cells read %v", values)
	}
	b.wantTrue("the network is laid out in pixels, where its links are snapped",
		`Math.max(...option("network").series[0].data.flatMap((a, _, all) => all.map((b) => Math.hypot(a.x - b.x, a.y - b.y)))) > 300`)
}

// A few customers spend a hundred times as much as the rest, and one has an odd value in the last column.
const customers = `SELECT setseed(0.1); CREATE TABLE customers AS
	SELECT id, 25 + id % 2 * 30 + 5 * random() AS age, CASE WHEN id <= 8 THEN 50000 ELSE 300 END * (1 + id % 2 + random()) AS spend,
		CASE WHEN id % 5 > 0 THEN id % 2 * 10 + 3 * random() END AS visits, 2005 + id % 2 * 3 + id % 3 AS joined,
		date '2024-01-01' + id % 2 * 2 + id % 3 AS seen, CASE WHEN id = 500 THEN 60 ELSE id % 2 + random() END AS returns
	FROM generate_series(1, 1000) id`

func TestChartsTellTheTruthAboutColumns(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newSession(t)
	s.fiedler("sql", customers)
	s.fiedler("cluster", "--table", "customers", "-k", "2", "--columns", "age,spend,visits,joined,seen,returns", "--report", "c.html")
	b.open(s.path("c.html"), 1000)

	b.wantTrue("skewed money spreads over many bars, and the last is open-ended", `((bars) => bars.all.filter((rows) => rows > 10).length > 10 &&
		bars.ends[1].startsWith("≥"))(histogram(axes.find((a) => a.name === "spend"), data.clusters[0]))`)
	b.wantTrue("a cluster of the great spenders is drawn at its own values", `(() => {
		const spend = axes.find((a) => a.name === "spend"), bars = bins(spend, allRows.filter((row) => spend.values[row] > 40000));
		return bars.of(50000) > bars.of(900) + 10 && /^\d{3},\d{3}$/.test(bars.ends[1]);
	})()`)
	b.wantTrue("every bar of whole numbers holds some", `histogram(axes.find((a) => a.name === "joined"), data.clusters[0]).all.every((rows) => rows > 0)`)
	b.plot("x", "visits")
	b.wantText("#undrawn", "^200 of these 1,000 rows are not drawn")
	b.plot("x", "joined")
	b.plot("y", "seen")
	b.wantText("#undrawn", "^$")
	b.wantTrue("years and days are written as such", `option("scatter").xAxis[0].axisLabel.formatter(2007) === "2007" &&
		option("scatter").yAxis[0].axisLabel.formatter(1704110400) === "2024-01-01"`)
	b.wantTrue("rows with the same year do not hide one another", `!document.querySelector("#spread").hidden &&
		new Set(option("scatter").series.flatMap((series) => series.data.map(([x]) => x))).size > 900`)
	b.hoverFirstDot()
	b.await(`/confidence[\d.]+joined\d{4}seen/.test(document.querySelector(".tip")?.textContent)`)
	b.wantTrue("no cluster is drawn wholly under another", `data.clusters.every((c) =>
		option("scatter").series.some((mine) => mine.itemStyle.color === c.color &&
			option("scatter").series.some((other) => other.itemStyle.color !== c.color && other.z < mine.z)))`)
	b.wantText("#outliers tbody", `500Cluster \dreturns 60`)
	b.wantText("#medians", `(?s)joined.*Cluster \d.*2009 \(2008 to 2010\).*All rows`)
	b.wantText(".profile", `(?s)stability \d.*joined 200\d.*Rule \(finds`)
	if rows := b.table("scatter"); rows[0] != "id|cluster|confidence|joined|seen|age|spend|visits|returns" || len(rows) != 201 {
		t.Errorf("the table of rows has %d lines, under %q", len(rows), rows[0])
	}

	const listed = `document.querySelectorAll("#outliers tr[data-cluster]:not([hidden])").length`
	all := evaluate[int](b, listed)
	for _, back := range []func(){func() { b.click("#all") }, func() { b.do(chromedp.KeyEvent(kb.Escape)) }} {
		b.click(".chip + .chip")
		if alone := evaluate[int](b, listed); alone >= all {
			t.Errorf("one cluster lists %d of the %d outliers", alone, all)
		}
		b.wantTrue("it stands beside all rows", `document.querySelectorAll("#medians .scroll:first-of-type tbody tr:not([hidden])").length === 2`)
		back()
		b.wantTrue("all clusters are back", `isolated === null && document.querySelector("#all").ariaPressed === "true"`)
	}
}

func TestMovesAmongManyClusters(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newSession(t)
	s.fiedler("sql", `CREATE TABLE spots AS SELECT id, id % 8 * 20 + random() AS x, id / 8 % 5 * 20 + random() AS y FROM generate_series(1, 1600) id`)
	fit := []string{"cluster", "--table", "spots", "-k", "40", "--method", "kmeans", "--force", "--report", "s.html"}
	s.fiedler(fit...)
	s.fiedler(fit...)
	s.fiedler("models", "name-cluster", "spots", "7", "Seven")
	s.fiedler("sql", `UPDATE spots SET x = x + 20 WHERE id IN (40, 80, 120); UPDATE spots SET x = NULL, y = NULL WHERE id IN (1, 41);
		DELETE FROM spots WHERE id = 2`)
	s.fiedler(fit...)
	b.open(s.path("s.html"), 1000)

	b.wantText("body", "1,594 rows stayed in the same cluster and 3 moved; 2 became unusable; 0 arrived and 1 left")
	b.wantText(".events", "^40 clusters continued$")
	b.wantText("nav", "7 · Seven")
	b.wantTrue("only the changes are drawn", `option("moves").series[0].links.length === 3`)
	wantRow(t, b.table("moves"), evaluate[string](b, `clusters.get(data.moves.flows.find((f) => f.to < 0).from).label`)+"|Unusable now|2")
	if rows := b.table("sizes"); len(rows) != 4 || !strings.HasPrefix(rows[1], "1|40|40|") {
		t.Errorf("the sizes are %q", rows)
	}
	evaluate[chromedp.Void](b, `isolate(data.moves.flows.find((f) => f.rows === 3).to)`)
	b.wantTrue("an isolated cluster shows where its rows came from, in colour", `((nodes) => nodes.length === 2 &&
		nodes.every((node) => node.itemStyle.color !== LINE))(option("moves").series[0].data.filter((node) => node.name.startsWith("before")))`)

	evaluate[chromedp.Void](b, `void dispatchEvent(new Event("beforeprint"))`)
	b.wantTrue("printing draws every card", `cards.length > 30 && cards.every((card) => card.querySelector("canvas"))`)
}

func TestASegmentedPictureIsInItsReport(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newSession(t)
	slice, _ := sketch.Chest(64, 1)
	file, err := os.Create(s.path("slice.png"))
	check(t, err)
	check(t, png.Encode(file, slice))
	check(t, file.Close())
	s.fiedler("segment", "slice.png", "-k", "3", "--output", "out.png", "--report", "now.html")
	s.fiedler("report", "slice", "--output", "later.html")
	var pictures []string
	for _, name := range []string{"now.html", "later.html"} {
		b.open(s.path(name), 1000)
		b.await(`document.querySelector("#picture").naturalWidth === 64`)
		pictures = append(pictures, evaluate[string](b, `document.querySelector("#picture").src`))
	}
	if pictures[0] != pictures[1] {
		t.Error("the stored labels give another picture than the image did")
	}
}
