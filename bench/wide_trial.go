package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// workerQueue is not the commands' queue, so that they run their own jobs.
const workerQueue = "wide"

// workerProcess runs the jobs that come from SQL, and serves HTTP.
type workerProcess struct {
	*exec.Cmd
	address string
}

func (in *installation) startWorker(ctx context.Context) (*workerProcess, error) {
	w := &workerProcess{Cmd: exec.CommandContext(ctx, in.binary, "worker", "--json", "--queues", workerQueue, "--listen", "127.0.0.1:0")}
	w.Env = append(environment(), "FIEDLER_DATABASE_URL="+in.server.URL())
	log, err := w.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := w.Start(); err != nil {
		return nil, err
	}
	for lines := json.NewDecoder(log); w.address == ""; {
		var line struct{ Listen string }
		if err := lines.Decode(&line); err != nil {
			w.stop()
			return nil, fmt.Errorf("read the worker's log: %w", err)
		}
		w.address = line.Listen
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return w, nil
}

func (w *workerProcess) stop() {
	_ = w.Process.Signal(syscall.SIGTERM)
	_ = w.Wait()
}

func (w *workerProcess) seconds() float64 { return familySeconds(w.Process.Pid) }

func ownSeconds() float64 {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // Only its arguments could make it fail.
	return cpuSeconds(&own)
}

// clocked measures work that is done by a process whose CPU time is cpu.
func clocked(cpu func() float64, work func() error) (usage, error) {
	start, before := time.Now(), cpu()
	err := work()
	return usage{Seconds: time.Since(start).Seconds(), CPUSeconds: cpu() - before}, err
}

// scored is what a route took, and how well it found the groups.
type scored struct {
	usage
	ari float64
}

// scoreLabels scores the labels of the keys from 0 up.
func scoreLabels(u usage, labels []int) scored {
	return scoreKeys(u, seq.UpTo[int](len(labels)), labels)
}

func scoreKeys(u usage, keys, labels []int) scored {
	return scored{u, spectral.AdjustedRand(seq.Map(keys, func(key int) int { return key % groups }), labels)}
}

// draw is which rows of a source: those to fit or others to classify. It is also their seed.
type draw uint64

const (
	toFit draw = iota
	toClassify
)

// trial is a case at one size. It makes its rows, tables and model when a route first needs them.
type trial struct {
	*installation
	name    string
	source  drawnSource
	worker  *workerProcess
	size    int
	options spec.ClusterOptions
	flags   []string // The same options.

	drawn   [2][][]any
	loaded  [2]bool
	fitted  string // The name of a model of the table.
	results int
}

func newTrial(site *installation, worker *workerProcess, c wideCase, size int) *trial {
	t := &trial{installation: site, name: c.name, source: c.source, worker: worker, size: size}
	var values map[string]json.RawMessage
	if json.Unmarshal([]byte(c.options), &t.options) != nil || json.Unmarshal([]byte(c.options), &values) != nil {
		panic("the options of " + c.name + " are not JSON")
	}
	for name, value := range values {
		t.flags = append(t.flags, "--"+name+"="+strings.Trim(string(value), `"`))
	}
	return t
}

// columns names the cells of the rows.
func (t *trial) columns() []string { return append([]string{"id"}, t.source.names...) }

// rows start with an id from 0.
func (t *trial) rows(d draw) [][]any {
	if t.drawn[d] == nil {
		for i, cells := range t.source.draw(t.size, uint64(d)) {
			t.drawn[d] = append(t.drawn[d], append([]any{i}, cells...))
		}
	}
	return t.drawn[d]
}

func (t *trial) sourceName(d draw) string { return fmt.Sprintf("%s_%d_%d", t.name, t.size, d) }

func (t *trial) table(ctx context.Context, d draw) (name string, err error) {
	if name = t.sourceName(d); !t.loaded[d] {
		rows, definitions := t.rows(d), ""
		for j, column := range t.source.names {
			definitions += ", " + column + " " + t.source.types[j]
		}
		err = t.create(ctx, name, definitions, t.columns(), len(rows), func(i int) []any { return rows[i] })
		t.loaded[d] = err == nil
	}
	return name, err
}

// model names a model of the table.
func (t *trial) model(ctx context.Context) (name string, err error) {
	if t.fitted == "" {
		_, err = t.clusterTable(ctx)
	}
	return t.fitted, err
}

func (t *trial) newResult() string {
	t.results++
	return fmt.Sprintf("%s_%d_result_%d", t.name, t.size, t.results)
}

// scoreResult scores a view in fiedler_results. The last column of its key is a number, or a file that is named by one.
func (t *trial) scoreResult(ctx context.Context, u usage, result string) (scored, error) {
	rows, _ := t.conn.Query(ctx, "TABLE fiedler_results."+result) // CollectRows returns the error.
	cluster := slices.IndexFunc(rows.FieldDescriptions(), func(f pgconn.FieldDescription) bool { return f.Name == "cluster" })
	var labels []int
	keys, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (int, error) {
		values, err := row.Values()
		if err != nil {
			return 0, err
		}
		label, _ := values[cluster].(int32) // NULL is 0.
		labels = append(labels, int(label))
		return strconv.Atoi(strings.TrimSuffix(fmt.Sprint(values[cluster-1]), ".jpg"))
	})
	return scoreKeys(u, keys, labels), err
}
