package files

import (
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// A header may take several rows, its levels: names above questions or units, as
// surveys export them, or groups above their parts, as pandas and spreadsheets do.

// readHeader names the columns from the header that has row i of the sample, and
// returns the place of the first row below it.
func (f *File) readHeader(p *outline, i int) (end int) {
	o, l := &f.options, &f.layout
	top, end, index := i, i+1, 0
	if o.header == 0 && o.hasRows() {
		for top > 0 && p.sample[top-1].line+1 == p.sample[top].line && p.isLevelAbove(top-1) {
			top--
		}
	}
	if o.hasRows() {
		index = p.indexRow(top)
	}
	for end < len(p.sample) && (p.sample[end].line <= o.headerEnd || end <= index ||
		end == i+1 && p.isUnits(p.sample[end].cells) || o.hasRows() && p.isLevel(end, 2)) {
		end++
	}
	doubtful := end
	for doubtful < len(p.sample) && p.isLevel(doubtful, 1) {
		doubtful++
	}
	l.names, l.header = p.sample[i].cells, [2]int{p.sample[top].line, p.sample[doubtful-1].line}
	if end-top > 1 && (index > 0 || !namesAll(l.names[:extent(l.names)], p.extent)) {
		levels, joined := joinLevels(p.sample[top:end], index > 0)
		// A model may know the columns by one level alone.
		if countKnown(joined, o.Expect) >= countKnown(l.names, o.Expect) {
			l.names, l.levels, i = joined, levels, top
		}
	}
	line := p.sample[i].line
	switch {
	case o.header > 0, o.Expect != nil:
	case i > 0:
		f.notice("the column names are on %s %d, and what is above is left out; --header gives another, or none", f.unit, line)
	case l.levels == nil && (p.ofText() || p.compare(l.names).fits > 0) && o.Input != spec.InputMatrix:
		f.notice("taking %s %d for the column names; give --header none if it is a row", f.unit, line)
	}
	switch last := p.sample[end-1].line; {
	case l.levels != nil:
		f.notice("the column names are joined from %ss %d to %d", f.unit, line, last)
	case end == i+2:
		f.notice("%s %d belongs to the header and is left out", f.unit, last)
	case end > i+2:
		f.notice("%ss %d to %d belong to the header and are left out", f.unit, p.sample[i+1].line, last)
	}
	return end
}

// isLevel reports whether row i has no value like the rows', and words in place of so many.
func (p *outline) isLevel(i, words int) bool {
	c := p.compare(p.sample[i].cells)
	return c.fits == 0 && c.misfits >= words
}

// isLevelAbove reports whether row i names groups of columns. A title fills one
// cell, and a detail such as "Rows,43" only the first two.
func (p *outline) isLevelAbove(i int) bool {
	cells := p.sample[i].cells
	return extent(cells) > min(2, p.extent-1) && (countFilled(cells) > 1 || cells[0] == "")
}

// indexRow finds the row in which pandas names the index, under columns of
// several levels that start at row top: its first cells are filled and no other.
// It is 0 if there is none.
func (p *outline) indexRow(top int) int {
	const mostLevels = 4
	names := p.sample[top].cells
	for i := top + 2; i < min(len(p.sample)-1, top+mostLevels+1); i++ {
		cells := p.sample[i].cells
		lead := extent(cells)
		if lead >= min(p.extent, len(names)) || countFilled(cells) < lead || p.compare(cells).fits > 0 {
			continue
		}
		if !namesAll(names[lead-1:], p.extent-lead+1) || names[0] == "" && p.compare(p.sample[top+1].cells).fits == 0 {
			return i
		}
	}
	return 0
}

// namesAll reports whether a row gives so many columns a name each. The first may have none.
func namesAll(names []string, columns int) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	return len(names) >= columns && len(distinct) == len(names) && !slices.Contains(names[min(1, len(names)):], "")
}

// joinLevels gives names such as spend_sum. An empty cell above a name was merged
// with the one to its left. If the last row names the index, it alone names those columns.
func joinLevels(rows []record, index bool) (levels [][]string, names []string) {
	width, lead := 0, 0
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	if index {
		lead = extent(rows[len(rows)-1].cells)
	}
	parts := make([][]string, width)
	for i, r := range slices.Backward(rows) {
		level := make([]string, width)
		for j := range level {
			if j < lead && i < len(rows)-1 {
				continue
			}
			if level[j] = cellAt(r.cells, j); level[j] == "" && j > 0 && len(parts[j]) > 0 {
				level[j] = level[j-1]
			}
			if level[j] != "" && !slices.Contains(parts[j], level[j]) {
				parts[j] = slices.Insert(parts[j], 0, level[j])
			}
		}
		levels = append(levels, level)
	}
	for _, part := range parts {
		names = append(names, strings.Join(part, "_"))
	}
	return levels, names
}

func cellAt(cells []string, at int) string {
	if at < len(cells) {
		return cells[at]
	}
	return ""
}

// countKnown counts the model's columns that are among names.
func countKnown(names []string, expected []table.Column) (n int) {
	known := map[string]bool{}
	for _, name := range names {
		known[letters(name)] = true
	}
	for _, c := range expected {
		if known[letters(c.Name)] {
			n++
		}
	}
	return n
}
