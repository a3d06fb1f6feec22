package jobs

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/allowance"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// maxMatrix is the most rows that a matrix can have.
const maxMatrix = 5000

// matrix is a source of similarities as it was read.
type matrix struct {
	cells   []table.Column // One of arrays, or one of numbers for each row.
	batch   *table.Batch   // The cells, then the row number of an import.
	ordered bool           // The rows' order is their row numbers'.
	key     key
}

func (c *clustering) readMatrix(ctx context.Context, columns []table.Column) (*givenGraph, error) {
	schema := c.Source.Schema()
	k, err := c.matrixKey(ctx, columns)
	if err != nil {
		return nil, err
	}
	m, err := c.scanMatrix(ctx, columns, k)
	if err != nil {
		return nil, err
	}
	// With one column of numbers too many, the first holds the names.
	if len(m.cells) == m.batch.Rows+1 && m.cells[0].Kind == table.Integer && schema.Imported() && k.positional() {
		if k, err = checkedKey(ctx, c.Source, []string{m.cells[0].Name}); err != nil {
			return nil, err
		}
		if m, err = c.scanMatrix(ctx, columns, k); err != nil {
			return nil, err
		}
	}
	if err := c.setKey(k); err != nil {
		return nil, err
	}
	g := &givenGraph{Graph: spectral.Graph{Nodes: m.batch.Rows, Matrix: true}, keys: m.batch.Keys, spelled: k.names(), roles: map[string]string{}}
	for _, cell := range m.cells {
		g.roles[cell.Name] = ""
	}
	names, err := c.Source.KeyTexts(ctx, g.spelled, g.keys)
	if err != nil {
		return nil, err
	}
	missing, err := m.check(names)
	if err != nil {
		return nil, err
	}
	c.noteCount(missing, "NULL cells of the matrix are no link: %s.")
	nodes := m.columnNodes(names)
	g.More = m.edges(nodes)
	return g, m.refuseDistances(nodes)
}

// matrixKey takes a lone text column for the nodes' names, unless the source has a key.
func (c *clustering) matrixKey(ctx context.Context, columns []table.Column) (key, error) {
	schema := c.Source.Schema()
	texts := seq.Filter(columns, func(c table.Column) bool { return c.Kind == table.Text })
	if len(c.Options.Key) == 0 && c.Current == nil && len(schema.PrimaryKey) == 0 && len(texts) == 1 {
		return checkedKey(ctx, c.Source, []string{texts[0].Name})
	}
	return chooseKey(ctx, c.Source, c.Options.Key, c.currentKey())
}

func (c *clustering) scanMatrix(ctx context.Context, columns []table.Column, k key) (*matrix, error) {
	m := &matrix{ordered: c.Source.Schema().Imported(), key: k}
	for _, column := range columns {
		switch {
		case slices.Contains(k.names(), column.Name):
		case column.Kind.Numeric() || column.Kind == table.Boolean || column.Kind == table.Vector:
			m.cells = append(m.cells, column)
		case len(c.Options.Columns) > 0:
			return nil, spec.Refuse("column %q is %s, so it cannot be part of a matrix", column.Name, column.Type).Advise("name only numeric columns")
		}
	}
	if i := slices.IndexFunc(m.cells, func(c table.Column) bool { return c.Kind == table.Vector }); i >= 0 {
		m.cells = m.cells[i : i+1]
	}
	if len(m.cells) == 0 {
		return nil, spec.Refuse("a matrix needs a numeric column for each row, or one column of arrays, and the source has neither").
			Advise("check the option input")
	}
	// Numbers give the rows an order. Names do not, so those rows come as they are stored.
	scan := Scan{Key: k.names(), Columns: table.Names(m.cells), Ordered: k.columns[0].Kind != table.Text}
	if m.ordered {
		scan.Columns = append(scan.Columns, table.RowNumber)
	}
	var refs []table.Ref
	var size int64
	err := c.Source.Scan(ctx, scan, func(b *table.Batch) error {
		refs = append(refs, b.Refs(seq.UpTo[int](b.Rows))...)
		if len(refs) > maxMatrix {
			return spec.Refuse("a matrix can have at most %d rows, and the source has more", maxMatrix).
				Advise("if it is one, give its largest similarities as a list of edges")
		}
		size += b.Size() // The rows will be gathered in a copy.
		return cmp.Or(ctx.Err(), allowance.Ask(ctx, int(size)))
	})
	if err == nil && len(refs) == 0 {
		err = errNoRows
	}
	if m.ordered {
		number := func(r table.Ref) float64 { return r.Batch.Columns[len(m.cells)].Numbers[r.Row] }
		slices.SortFunc(refs, func(a, b table.Ref) int { return cmp.Compare(number(a), number(b)) })
	}
	m.batch = table.Gather(refs)
	return m, err
}

// check refuses a matrix that is not square or not finite, and counts its NULL cells.
func (m *matrix) check(names []string) (missing int64, err error) {
	n := m.batch.Rows
	if err := m.checkSquare(names); err != nil {
		return 0, err
	}
	for i := range n {
		for j := range n {
			switch x, null := m.cell(i, j); {
			case null:
				missing++
			case math.IsNaN(x - x):
				return 0, spec.Refuse("the matrix has %v in row %s, column %d", x, names[i], j+1).Advise("give a similarity, or 0 for no link")
			}
		}
	}
	return missing, nil
}

// edges yields the cells that are not zero, given the node of each column.
func (m *matrix) edges(nodes []int) iter.Seq[spectral.Edge] {
	return func(yield func(spectral.Edge) bool) {
		for i := range nodes {
			for j, node := range nodes {
				if x, _ := m.cell(i, j); x != 0 && !yield(spectral.Edge{From: i, To: node, Weight: x}) {
					return
				}
			}
		}
	}
}

// refuseDistances knows distances by a zero diagonal, few other zeros, and
// cells that are the larger the less their two nodes' rows are alike.
func (m *matrix) refuseDistances(nodes []int) error {
	const mostProbes, mostZeros, leastCorrelation = 64, 0.34, 0.5
	var probes [][]float64 // The cells among a few nodes.
	columns := rand.New(rand.NewPCG(1, 1)).Perm(len(nodes))[:min(len(nodes), mostProbes)]
	for a, own := range columns {
		row := make([]float64, len(columns))
		for b, column := range columns {
			row[b], _ = m.cell(nodes[own], column)
		}
		if probes = append(probes, row); row[a] != 0 || floats.Min(row) < 0 {
			return nil
		}
	}
	var cells, unlike []float64
	for a, row := range probes {
		for b, other := range probes[:a] {
			// The two nodes' own columns would differ by the cell itself.
			difference := floats.SubTo(make([]float64, len(row)), row, other)
			difference[a], difference[b] = 0, 0
			cells, unlike = append(cells, row[b]), append(unlike, floats.Norm(difference, 2))
		}
	}
	zeros := floats.Count(func(x float64) bool { return x == 0 }, cells)
	if len(probes) < 5 || float64(zeros) > mostZeros*float64(len(cells)) || !(stat.Correlation(cells, unlike, nil) > leastCorrelation) {
		return nil
	}
	slices.Sort(cells)
	usual := cells[zeros+(len(cells)-zeros)/5]
	return spec.Refuse("the matrix holds distances, not similarities: its diagonal is 0, and nodes that are alike have the smallest cells").
		Advise("replace each distance d by a similarity such as exp(-(d/%.2g)^2), or cluster the features that it came from", usual)
}

func (m *matrix) checkSquare(names []string) error {
	n := len(names)
	if m.cells[0].Kind != table.Vector {
		if len(m.cells) == n {
			return nil
		}
		return spec.Refuse("the matrix is not square, with %d rows and %d numeric columns", n, len(m.cells)).
			Advise("exclude the columns that are not part of it, or leave out the option input if the rows hold features")
	}
	for i, name := range names {
		if length := m.batch.Columns[0].Vectors.Len(i); length != n {
			return spec.Refuse("the matrix is not square").Advise("it has %d rows, and row %s has %d numbers", n, name, length)
		}
	}
	return nil
}

// cell returns the similarity in row i and column j, which is 0 if it is NULL.
func (m *matrix) cell(i, j int) (x float64, null bool) {
	if m.cells[0].Kind != table.Vector {
		return m.batch.Columns[j].Numbers[i], m.batch.Columns[j].IsNull(i)
	}
	v := &m.batch.Columns[0].Vectors
	lo, _ := v.Span(i)
	if _, null = slices.BinarySearch(v.Missing, lo+j); null {
		return 0, true
	}
	if len(v.Wide) > 0 {
		return v.Wide[lo+j], false
	}
	return float64(v.Narrow[lo+j]), false
}

// columnNodes returns the node of each column: the row of the same name if all
// have one, and otherwise the row in the same place.
func (m *matrix) columnNodes(names []string) []int {
	nodes := seq.Map(m.cells, func(cell table.Column) int { return slices.Index(names, cell.Name) })
	if len(nodes) == len(names) && !slices.Contains(nodes, -1) && !m.key.positional() {
		return nodes
	}
	stored := seq.UpTo[int](len(names))
	if m.ordered || m.key.columns[0].Kind != table.Text {
		return stored
	}
	// An UPDATE moves a row of a table, so the order of the names may be the one that is meant.
	sorted := slices.SortedFunc(slices.Values(stored), func(a, b int) int { return cmp.Compare(names[a], names[b]) })
	if m.asymmetry(sorted) < m.asymmetry(stored) {
		return sorted
	}
	return stored
}

// asymmetry sums the differences between the two directions of each pair, given the node of each column.
func (m *matrix) asymmetry(nodes []int) (sum float64) {
	for a := range nodes {
		for b := range a {
			there, _ := m.cell(nodes[a], b)
			back, _ := m.cell(nodes[b], a)
			sum += math.Abs(there - back)
		}
	}
	return sum
}
