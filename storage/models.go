package storage

import (
	"context"
	"errors"
	"maps"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// ErrNoModel is what the refusal for a model that does not exist wraps.
var ErrNoModel = errors.New("there is no such model")

// SavedModel is a version of a model, with the names that its clusters have now.
type SavedModel struct {
	Name    string
	Version int
	Job     int64
	Model   *model.Model
	Bytes   int // Its size when encoded.

	clusterNames map[int32]string
}

// Load reads a version of a model; 0 means the current one.
func (s Models) Load(ctx context.Context, name string, version int) (*SavedModel, error) {
	saved, data, err := s.read(ctx, name, version, 0)
	if err != nil {
		return nil, err
	}
	return saved, saved.decode(data)
}

// Inspect is Load for callers that need the model's insides.
func (s Models) Inspect(ctx context.Context, name string, version int) (*jobs.Model, error) {
	saved, data, err := s.read(ctx, name, version, 0)
	if err != nil {
		return nil, err
	}
	return jobs.DecodeModel(data, saved.clusterNames)
}

// Refresh returns the current version of a model that was loaded earlier. If
// it is the same version, that costs one small query.
func (s Models) Refresh(ctx context.Context, held *SavedModel) (*SavedModel, error) {
	saved, data, err := s.read(ctx, held.Name, 0, held.Job)
	switch {
	case err != nil:
		return nil, err
	case data != nil:
		return saved, saved.decode(data)
	case maps.Equal(saved.clusterNames, held.clusterNames):
		return held, nil
	}
	saved.Model, saved.Bytes = held.Model.Named(saved.clusterNames), held.Bytes
	return saved, nil
}

// read returns no data if the version is that of heldJob.
func (s Models) read(ctx context.Context, name string, version int, heldJob int64) (saved *SavedModel, data []byte, err error) {
	saved = &SavedModel{Name: name}
	err = s.pool.QueryRow(ctx, `SELECT * FROM fiedler_private.saved_model($1, nullif($2::integer, 0), $3)`, storable(name), version, heldJob).
		Scan(&saved.Version, &saved.Job, nil, nil, &saved.clusterNames, &data)
	return saved, data, s.explainModel(ctx, name, err)
}

func (s *SavedModel) decode(data []byte) error {
	m, err := model.Decode(data)
	if err == nil {
		s.Model, s.Bytes = m.Named(s.clusterNames), len(data)
	}
	return err
}

// Promote makes a version current, and returns the jobs that it has queued to
// bring the model's classified sources along.
func (s Models) Promote(ctx context.Context, name string, version int) (followers []int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT fiedler.promote($1, $2)`, name, version).Scan(&followers)
	return followers, s.explainModel(ctx, name, err)
}

// NameCluster names a cluster in every version that has it. An empty name removes the name.
func (s Models) NameCluster(ctx context.Context, name string, cluster int, clusterName string) error {
	_, err := s.pool.Exec(ctx, `SELECT fiedler.name_cluster($1, $2, $3)`, name, cluster, clusterName)
	return s.explainModel(ctx, name, err)
}

// Guard makes the changes, if there are any, to a model's thresholds, where nil
// restores a default. It returns those that are set.
func (s Models) Guard(ctx context.Context, name string, changes map[string]*float64) (set spec.Thresholds, err error) {
	if len(changes) > 0 {
		err = s.pool.QueryRow(ctx, `SELECT fiedler.set_guard($1, $2)`, name, changes).Scan(&set)
	} else if _, err = s.Versions(ctx, name); err == nil {
		err = s.pool.QueryRow(ctx, `SELECT thresholds FROM fiedler.guards WHERE model = $1`, name).Scan(&set)
	}
	return set, s.explainModel(ctx, name, err)
}

// Delete deletes a model with its versions and classifications, unless a
// user's view depends on one of them.
func (s Models) Delete(ctx context.Context, name string) error {
	_, err := s.pool.Exec(ctx, `SELECT fiedler.delete_model($1)`, name)
	return s.explainModel(ctx, name, err)
}

// explainModel is explain, with the nearest name for a model that does not exist.
func (s Models) explainModel(ctx context.Context, name string, err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.SchemaName != "fiedler" || e.TableName != "model" {
		return explain(err)
	}
	names, _ := queryValues[string](ctx, s.pool, `SELECT model FROM fiedler.results WHERE kind = 'cluster'`) // Only for a hint.
	return noModel(name, names)
}

func noModel(name string, others []string) error {
	return kindError{spec.NotFound.Refuse("there is no model %q%s", name, suggest.Hint(name, others)).Advise("fiedler models lists them"), ErrNoModel}
}
