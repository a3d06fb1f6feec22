package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
	"github.com/fiedlerdb/fiedler/storage/client"
)

// route is a way to cluster or classify a trial's rows.
type route struct {
	name string
	take func(*trial, context.Context) (scored, error)
}

var (
	commandCluster = route{"command cluster", (*trial).clusterTable}
	commandQuery   = route{"command query", (*trial).clusterQuery}
	commandRefit   = route{"command refit", (*trial).refit}
	sqlCluster     = route{"sql cluster", (*trial).clusterBySQL}
	goFit          = route{"go fit", (*trial).fitRows}
	goItems        = route{"go items", (*trial).fitItems}

	rowRoutes = []route{
		commandCluster, {"command classify", (*trial).classifyTable}, sqlCluster, {"sql classify", (*trial).classifyBySQL},
		{"http classify", (*trial).classifyByHTTP}, {"go classify", (*trial).classifyRecords},
	}
	graphRoutes = []route{commandCluster, sqlCluster, {"go fit", (*trial).fitGraph}, clusterFile("csv"), clusterFile("parquet")}
)

// requestRows is how many rows go in a request over HTTP, or in a call from Go.
const requestRows = 500

func (t *trial) command(ctx context.Context, result string, args ...string) (scored, error) {
	u, err := t.fiedler(ctx, args...)
	if err != nil {
		return scored{}, err
	}
	return t.scoreResult(ctx, u, result)
}

// cluster runs the command of that name, with the arguments that give its source.
func (t *trial) cluster(ctx context.Context, name string, source ...string) (scored, error) {
	return t.command(ctx, name, slices.Concat([]string{"cluster", "--name", name}, t.flags, source)...)
}

// classify is likewise.
func (t *trial) classify(ctx context.Context, source ...string) (scored, error) {
	name, err := t.model(ctx)
	if err != nil {
		return scored{}, err
	}
	into := t.newResult()
	return t.command(ctx, into, append([]string{"classify", name, "--into", into}, source...)...)
}

func (t *trial) clusterTable(ctx context.Context) (scored, error) {
	source, err := t.table(ctx, toFit)
	if err != nil {
		return scored{}, err
	}
	t.fitted = t.newResult()
	return t.cluster(ctx, t.fitted, "--table", source)
}

func (t *trial) clusterQuery(ctx context.Context) (scored, error) {
	source, err := t.table(ctx, toFit)
	if err != nil {
		return scored{}, err
	}
	return t.cluster(ctx, t.newResult(), "--query", "SELECT * FROM "+source)
}

func (t *trial) refit(ctx context.Context) (scored, error) {
	name, err := t.model(ctx)
	if err != nil {
		return scored{}, err
	}
	return t.cluster(ctx, name, "--table", t.sourceName(toFit))
}

func (t *trial) classifyTable(ctx context.Context) (scored, error) {
	source, err := t.table(ctx, toClassify)
	if err != nil {
		return scored{}, err
	}
	return t.classify(ctx, "--table", source)
}

// job has the worker run what is submitted on a table. The client only calls the SQL functions.
func (t *trial) job(ctx context.Context, d draw, submit func(c *client.Client, source, result string) (int64, error)) (scored, error) {
	source, err := t.table(ctx, d)
	if err != nil {
		return scored{}, err
	}
	c, result := client.New(t.conn), t.newResult()
	u, err := t.byWorker(ctx, func() error {
		id, err := submit(c, source, result)
		if err == nil {
			_, err = c.Wait(ctx, id)
		}
		return err
	})
	if err != nil {
		return scored{}, err
	}
	return t.scoreResult(ctx, u, result)
}

func (t *trial) byWorker(ctx context.Context, work func() error) (usage, error) {
	return t.measure(ctx, func() (usage, error) { return clocked(t.worker.seconds, work) })
}

func (t *trial) clusterBySQL(ctx context.Context) (scored, error) {
	return t.job(ctx, toFit, func(c *client.Client, source, result string) (int64, error) {
		return c.Cluster(ctx, client.ClusterRequest{Model: result, Source: source, Options: t.options, Delivery: client.Delivery{Queue: workerQueue}})
	})
}

func (t *trial) classifyBySQL(ctx context.Context) (scored, error) {
	name, err := t.model(ctx)
	if err != nil {
		return scored{}, err
	}
	return t.job(ctx, toClassify, func(c *client.Client, source, result string) (int64, error) {
		return c.Classify(ctx, client.ClassifyRequest{
			Model: name, Source: source, Options: spec.ClassifyOptions{Into: result}, Delivery: client.Delivery{Queue: workerQueue},
		})
	})
}

func record(columns []string, row []any) model.Record {
	r := model.Record{}
	for j, name := range columns {
		r[name] = row[j]
	}
	return r
}

// requests are the rows to classify, in batches.
func (t *trial) requests() [][]model.Record {
	columns := t.columns()
	return slices.Collect(slices.Chunk(seq.Map(t.rows(toClassify), func(row []any) model.Record { return record(columns, row) }), requestRows))
}

func scoreClassifications(u usage, found []model.Classification) scored {
	return scoreLabels(u, seq.Map(found, func(c model.Classification) int { return int(c.Cluster) }))
}

func (t *trial) classifyByHTTP(ctx context.Context) (scored, error) {
	name, err := t.model(ctx)
	if err != nil {
		return scored{}, err
	}
	var found []model.Classification
	requests := t.requests()
	u, err := t.byWorker(ctx, func() error {
		for _, records := range requests {
			rows, err := post(ctx, "http://"+t.worker.address+"/v1/models/"+name+"/classify", records)
			if err != nil {
				return err
			}
			found = append(found, rows...)
		}
		return nil
	})
	return scoreClassifications(u, found), err
}

func post(ctx context.Context, url string, records []model.Record) ([]model.Classification, error) {
	body, err := json.Marshal(records)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return nil, cmp.Or(err, fmt.Errorf("%s: %s", response.Status, body))
	}
	var answer struct{ Rows []model.Classification }
	err = json.Unmarshal(body, &answer)
	return answer.Rows, err
}

func (t *trial) classifyRecords(ctx context.Context) (scored, error) {
	name, err := t.model(ctx)
	file := filepath.Join(t.folder, name+".fiedler")
	if err == nil {
		_, err = t.fiedler(ctx, "models", "export", name, "--output", file)
	}
	if err != nil {
		return scored{}, err
	}
	var found []model.Classification
	requests := t.requests()
	u, err := clocked(ownSeconds, func() error {
		m, err := model.Load(file)
		for i := 0; i < len(requests) && err == nil; i++ {
			var rows []model.Classification
			rows, err = m.Classify(ctx, requests[i])
			found = append(found, rows...)
		}
		return err
	})
	return scoreClassifications(u, found), err
}

// points are the rows to fit, if their cells are all numbers or are one array.
func (t *trial) points() [][]float64 {
	return seq.Map(t.rows(toFit), func(row []any) []float64 {
		if array, ok := row[1].([]float64); ok {
			return array
		}
		return seq.Map(row[1:], func(cell any) float64 { return cell.(float64) })
	})
}

func timeLibrary(fit func() (*spectral.Result, error)) (scored, error) {
	var result *spectral.Result
	u, err := clocked(ownSeconds, func() (err error) {
		result, err = fit()
		return err
	})
	if err != nil {
		return scored{}, err
	}
	return scoreLabels(u, result.Labels), nil
}

func (t *trial) fitRows(ctx context.Context) (scored, error) {
	var rows spectral.Rows
	if t.options.Distance == spectral.Edit {
		rows = spectral.Strings(seq.Map(t.rows(toFit), func(row []any) string { return row[1].(string) }))
	} else {
		points := t.points()
		rows = spectral.Matrix(mat.NewDense(len(points), len(points[0]), slices.Concat(points...)))
	}
	return timeLibrary(func() (*spectral.Result, error) { return spectral.FitRows(ctx, rows, t.options.Options) })
}

func (t *trial) fitItems(ctx context.Context) (scored, error) {
	points := t.points()
	return timeLibrary(func() (*spectral.Result, error) {
		items, err := spectral.FitItems(ctx, points, func(a, b []float64) float64 { return floats.Distance(a, b, 1) }, t.options.Options)
		if err != nil {
			return nil, err
		}
		return &spectral.Result{Assignments: items.Assignments}, nil
	})
}

func (t *trial) fitGraph(ctx context.Context) (scored, error) {
	g := spectral.Graph{Matrix: t.options.Input == spec.InputMatrix}
	link := func(from, to int, weight float64) {
		g.Nodes, g.Edges = max(g.Nodes, from+1, to+1), append(g.Edges, spectral.Edge{From: from, To: to, Weight: weight})
	}
	for i, row := range t.rows(toFit) {
		if !g.Matrix {
			link(row[1].(int), row[2].(int), 1)
			continue
		}
		for j, weight := range row[1].([]float64) {
			link(i, j, weight)
		}
	}
	return timeLibrary(func() (*spectral.Result, error) { return spectral.FitGraph(ctx, g, spectral.Options{}) })
}
