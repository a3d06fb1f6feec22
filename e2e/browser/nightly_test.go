package browser

import (
	"slices"
	"testing"
)

func TestAModelOverItsNights(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newSession(t)
	s.fiedler("sql", `SELECT setseed(0.2); CREATE TABLE guests AS
		SELECT id, id % 3 * 2000 + 1000 + id / 3 AS spend, id % 3 * 10 + 3 * random() AS visits, (id % 3 = 0)::integer AS member,
			(ARRAY['north', 'south', 'west'])[id % 3 + 1] AS region, time '23:00' + (id % 3 * 480 + id / 3) * interval '1 minute' AS arrives
		FROM generate_series(0, 362) id`)
	fit := func(k string) { s.fiedler("cluster", "--table", "guests", "-k", k, "--force") }
	fit("3")
	fit("1")
	s.fiedler("models", "promote", "guests", "1")
	fit("3")
	s.fiedler("cluster", "--within", "guests:1", "--name", "regulars", "-k", "2")
	s.fiedler("report", "guests", "--output", "g.html")
	b.open(s.path("g.html"), 1000)

	b.wantText(".verdict", `^Kind(Clusters|Segments): .*StabilityFirm`)
	b.wantText("#tree", `^guests \(this model\)└ cluster 1 → regulars: 2 clusters in 121 rows$`)
	b.wantText(".rule", `finds 100% of its rows; right for 100%.* "\w+" `)
	for _, cell := range []string{`1,060 \(1,012 to 1,108\)`, `north \(100%\)`, `0 \(67%\)`, `00:00:00 \(23:12:00 to 00:48:00\)`} {
		b.wantText("#medians", cell)
	}
	b.wantTrue("each range is drawn at its place", `new Set([...document.querySelectorAll(".range")].map((bar) =>
		getComputedStyle(bar, "::before").left)).size > 4`)
	if rows := b.table("sizes")[1:]; !slices.Equal(rows, []string{"1|121|121|121", "3|121|121|121"}) {
		t.Errorf("the sizes are %q, want none of the version that was rolled back", rows)
	}

	s.fiedler("sql", `DELETE FROM guests WHERE id % 3 = 2`)
	fit("2")
	s.fiedler("report", "guests", "--output", "g.html")
	b.open(s.path("g.html"), 340)
	wantRow(t, b.table("sizes"), "3|121|121|121")
	wantRow(t, b.table("sizes"), "4|121|121|")
	b.wantTrue("the page fits a phone", `document.documentElement.scrollWidth <= innerWidth`)
}

func TestTopicsGoByTheirWords(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newSession(t)
	s.fiedler("sql", `CREATE TABLE tickets AS SELECT id, format('%s %s %s number %s', words[1], words[id / 2 % 4 + 2], words[id / 8 % 4 + 2], id) AS body
		FROM generate_series(1, 200) id, LATERAL (SELECT CASE id % 2 WHEN 0 THEN '{refund, invoice, card, charged, twice}'::text[]
			ELSE '{password, login, reset, locked, account}' END) t (words)`)
	s.fiedler("cluster", "--table", "tickets", "-k", "2", "--report", "t.html")
	b.open(s.path("t.html"), 1000)
	b.wantText("nav", `\d · refund, \w+`)
	b.wantText("nav", `\d · password, \w+`)
	b.wantText(".profile blockquote", `^(refund|password) \w+ \w+ number \d+$`)
}
