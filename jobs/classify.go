package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// ClassifyJob is one attempt at a classify job.
type ClassifyJob struct {
	Source  Source
	Sink    Sink
	Helpers Helpers // Nil means none.
	Options ClassifyOptions
	Model   *saved.Model
	// Incremental says that the result already holds a classification by this
	// version of the model, so only new and changed rows need scoring.
	Incremental bool
	Fitted      bool   // The source is the one that the model was fitted on.
	Batches     []byte // From the outcome that the result shows, if there is one.
	Progress    Progress
}

// Classify writes a classification for every row of the source.
func Classify(ctx context.Context, job ClassifyJob) (outcome *ClassifyOutcome, err error) {
	defer parallel.Recover(&err)
	if err := cmp.Or(job.Options.Validate(), job.Model.CanClassify()); err != nil {
		return nil, err
	}
	progress, schema := job.Progress.forward(), job.Source.Schema()
	progress(stageRead, 0)
	places, err := job.Model.Features.LocateNeeded(schema.Columns)
	if err != nil {
		return nil, err
	}
	out := &ClassifyOutcome{}
	stop := stopwatch(&out.Seconds.Read)
	k, err := job.key(ctx)
	if stop(); err != nil {
		return nil, err
	}
	keyed := *job.Model
	keyed.Key = k.columns
	present := seq.Pick(schema.Columns, slices.DeleteFunc(places, func(place int) bool { return place < 0 }))
	l := &labelling{
		Scan:   Scan{Key: k.names(), Columns: table.Names(present), Ordered: true, Known: job.Incremental},
		Hashes: true, model: &keyed, progress: progress.labelling(0, schema.Rows),
	}
	t, err := l.run(ctx, job.Sink, job.Helpers, schema.Rows, &out.Seconds)
	if err != nil {
		return nil, err
	}
	out.Counts, out.Scored, out.Key, out.Notices = t.counts(), t.Scored, k.names(), k.notices
	found := &profile.Census{Rows: t.Rows, Outliers: out.Outliers, Sizes: t.Sizes, Stats: t.Stats}
	was, is := job.Model.Census().Shares(), found.Shares()
	for i, c := range job.Model.Clusters {
		out.Clusters = append(out.Clusters, Share{Cluster: c.ID, Name: c.Name, Size: t.Sizes[i], Share: is[i], Fitted: was[i]})
	}
	slices.SortFunc(out.Clusters, func(a, b Share) int { return cmp.Compare(a.Cluster, b.Cluster) })
	out.Drift, out.Batches, err = job.judge(found, t.Scored > 0)
	return out, err
}

// key prefers the model's key, as a table that is rebuilt often has no index.
// Where the source has a key of its own, or is a file, the model's need not fit.
func (job ClassifyJob) key(ctx context.Context) (key, error) {
	usual := job.Model.Key
	if (key{columns: usual}).positional() {
		usual = nil
	}
	k, err := chooseKey(ctx, job.Source, job.Options.Key, usual)
	schema := job.Source.Schema()
	if spec.IsRefusal(err) && len(job.Options.Key) == 0 && (schema.Imported() || len(schema.PrimaryKey) > 0) {
		return chooseKey(ctx, job.Source, nil, nil)
	}
	return k, err
}
