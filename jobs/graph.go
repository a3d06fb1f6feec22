package jobs

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	previewNodes = 2000
	previewPatch = 50 // Nodes that are taken around each starting point of a larger graph.
	nodesAtOnce  = 1 << 16
)

// SampleEdges is the most that a graph's [Sample] has: the heaviest among its nodes.
const SampleEdges = 50_000

// givenGraph is a source that holds similarities.
type givenGraph struct {
	spectral.Graph             // Its edges are all in More.
	keys           table.Blobs // Of the nodes.
	spelled        []string    // The columns that spell the keys.
	roles          map[string]string
}

// fitGraph clusters the nodes of a matrix or of a list of edges.
func (c *clustering) fitGraph(ctx context.Context) (*totals, *preview, error) {
	stop := stopwatch(&c.seconds.Read)
	read := c.readMatrix
	if c.Options.Input.IsEdges() {
		read = c.readEdges
	}
	columns, err := c.graphColumns()
	if err != nil {
		return nil, nil, err
	}
	g, err := read(ctx, columns)
	if err == nil && c.refit {
		g.Earlier, err = c.currentClusters(ctx, g.keys)
	}
	if stop(); err != nil {
		return nil, nil, err
	}
	c.reportColumns(g.roles)

	stop = stopwatch(&c.seconds.Fit)
	result, err := spectral.FitGraph(ctx, g.Graph, c.fitOptions())
	if err != nil {
		return nil, nil, err
	}
	c.model.Summary = result.Summary
	v := g.preview(result)
	if err := c.identify(ctx, func() (*preview, error) { return v, nil }); err != nil {
		return nil, nil, err
	}
	stop()

	defer stopwatch(&c.seconds.Write)()
	c.Progress(stageLabel, fitDone)
	if err := c.Sink.Begin(ctx, c.key.columns, false); err != nil {
		return nil, nil, err
	}
	t, err := labelParts(ctx, c.Sink, func(ctx context.Context, whole Part) error {
		defer whole.Close()
		all := resultRows(c.model, g.keys, result.Assignments, nil)
		for nodes := range slices.Chunk(seq.UpTo[int](g.Nodes), nodesAtOnce) {
			if err := whole.Write(ctx, all.take(nodes)); err != nil {
				return err
			}
		}
		t := newTotals(result.K)
		t.count(result.Assignments, nil)
		return t.commit(ctx, whole)
	})
	return t, v, err
}

// currentClusters looks all the nodes up in the current version.
func (c *clustering) currentClusters(ctx context.Context, keys table.Blobs) ([]int, error) {
	clusters := make([]int, 0, len(keys.Ends))
	for nodes := range slices.Chunk(seq.UpTo[int](len(keys.Ends)), nodesAtOnce) {
		ids, err := c.Sink.CurrentLabels(ctx, keys.Take(nodes))
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			clusters = append(clusters, int(id))
		}
	}
	return clusters, nil
}

// graphColumns lists the columns that are named, or else all that are not excluded.
func (c *clustering) graphColumns() (columns []table.Column, err error) {
	schema := c.Source.Schema()
	for _, name := range c.Options.Exclude {
		if _, err := feature.Find(schema, "exclude", name); err != nil {
			return nil, err
		}
	}
	for _, name := range c.Options.Columns {
		column, err := feature.Find(schema, "columns", name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	if columns != nil {
		return columns, nil
	}
	return seq.Filter(schema.Columns, func(column table.Column) bool {
		return column.Name != table.RowNumber && !slices.Contains(c.Options.Exclude, column.Name)
	}), nil
}

// reportColumns says what each column was used for.
func (c *clustering) reportColumns(roles map[string]string) {
	for _, column := range c.Source.Schema().Columns {
		choice := feature.Choice{Name: column.Name, Why: "not part of the graph"}
		switch role, used := roles[column.Name]; {
		case column.Name == table.RowNumber:
			continue
		case used:
			choice.Used, choice.Weight, choice.Why = true, 1, role
		case slices.Contains(c.key.names(), column.Name):
			choice.Why = "the key"
		case slices.Contains(c.Options.Exclude, column.Name):
			choice.Why = "excluded"
		}
		c.model.Columns = append(c.model.Columns, choice)
	}
}

func (c *clustering) noteCount(count int64, format string) {
	if count > 0 {
		c.notices = append(c.notices, fmt.Sprintf(format, humanize.Comma(count)))
	}
}

// preview takes all the nodes of a small graph, and patches of a large one:
// nodes chosen one by one would share no edge.
func (g *givenGraph) preview(result *spectral.Result) *preview {
	order := rand.New(rand.NewPCG(0, 0)).Perm(g.Nodes)
	if g.Nodes > previewNodes {
		order = g.patches(order)
	}
	shuffled := spectral.Assignments{Labels: seq.Pick(result.Labels, order), Outlier: make([]bool, g.Nodes)}
	chosen := seq.Pick(order, choosePreview(shuffled, previewNodes, make([]int, result.K)))
	v := newPreview(result, chosen)
	v.key, v.copies = g.spelled, slices.Repeat([]float64{1}, len(chosen))
	v.weights = v.copies
	v.batch = (&table.Batch{Keys: g.keys}).Take(chosen)
	places := make([]int32, g.Nodes)
	for i, node := range chosen {
		places[node] = int32(i + 1)
	}
	floor, half := 0.0, g.Matrix && g.Nodes*g.Nodes > SampleEdges // A matrix has each pair twice.
	for e := range g.More {
		if from, to := int(places[e.From]), int(places[e.To]); from > 0 && to > 0 && e.Weight > floor && (!half || from <= to) {
			if v.edges = append(v.edges, spectral.Edge{From: from - 1, To: to - 1, Weight: e.Weight}); len(v.edges) == 2*SampleEdges {
				v.edges = heaviest(v.edges)
				floor = v.edges[SampleEdges-1].Weight
			}
		}
	}
	v.edges = heaviest(v.edges)
	return v
}

func heaviest(edges []spectral.Edge) []spectral.Edge {
	slices.SortFunc(edges, func(a, b spectral.Edge) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return edges[:min(len(edges), SampleEdges)]
}

// patches reorders nodes so that it starts with neighbourhoods of the first few.
func (g *givenGraph) patches(order []int) []int {
	const rounds = 4
	patch, sizes := make([]int32, g.Nodes), make([]int, 1+previewNodes/previewPatch)
	var front []int
	join := func(node int, p int32) {
		if p > 0 && patch[node] == 0 && sizes[p] < previewPatch {
			patch[node], front = p, append(front, node)
			sizes[p]++
		}
	}
	for p := 1; p < len(sizes); p++ {
		join(order[p], int32(p))
	}
	for range rounds {
		for e := range g.More {
			if e.Weight > 0 {
				join(e.To, patch[e.From])
				join(e.From, patch[e.To])
			}
		}
	}
	return append(front, slices.DeleteFunc(order, func(node int) bool { return patch[node] > 0 })...)
}
