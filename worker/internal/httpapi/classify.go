package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"runtime"
	"strconv"

	"golang.org/x/sync/semaphore"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// classifier answers requests to classify rows.
type classifier struct {
	models  *modelCache
	uploads *uploads
	parsing *semaphore.Weighted // Bytes of large bodies that are being worked on: decoded JSON takes many times its size.
	cores   *semaphore.Weighted // Also bounds the connections to Postgres.
}

func newClassifier(store *storage.Store, memory int64) *classifier {
	return &classifier{
		models:  &modelCache{store: store, memory: memory},
		uploads: newUploads(max(2*maxBody, memory/2)),
		parsing: semaphore.NewWeighted(max(maxBody, memory/4)),
		cores:   semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0))),
	}
}

type classifyResponse struct {
	Model   string           `json:"model"`
	Version int              `json:"version"`
	Rows    []json.Marshaler `json:"rows"` // Classifications or explanations.
}

func (c *classifier) serve(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	response, err := c.classify(ctx, w, r)
	switch {
	case err == nil:
		writeJSON(w, http.StatusOK, response)
	case errors.Is(err, storage.ErrNoModel):
		return refuse(http.StatusNotFound, "%v", err)
	case spec.IsRefusal(err):
		return refuse(http.StatusBadRequest, "%v", err)
	case ctx.Err() != nil:
		return refuse(http.StatusServiceUnavailable, "the request took more than %s: send fewer rows, or try again", requestTimeout)
	}
	return err
}

func (c *classifier) classify(ctx context.Context, w http.ResponseWriter, r *http.Request) (*classifyResponse, error) {
	explain, err := wantsExplanation(r.URL.Query())
	if err != nil {
		return nil, err
	}
	body, release, err := c.uploads.read(ctx, w, r)
	defer release()
	if err != nil {
		return nil, err
	}
	if len(body) > smallBody {
		if err := c.parsing.Acquire(ctx, int64(len(body))); err != nil {
			return nil, err
		}
		defer c.parsing.Release(int64(len(body)))
	}
	if err := c.cores.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.cores.Release(1)
	saved, err := c.models.current(ctx, r.PathValue("model"))
	if err != nil {
		return nil, err
	}
	records, err := parseRecords(body, saved.Model.Columns())
	if err != nil {
		return nil, err
	}
	response := &classifyResponse{Model: saved.Name, Version: saved.Version, Rows: []json.Marshaler{}}
	switch {
	case len(records) == 0:
	case explain:
		response.Rows, err = asRows(saved.Model.Explain(ctx, records))
	default:
		response.Rows, err = asRows(saved.Model.Classify(ctx, records))
	}
	return response, err
}

func asRows[T json.Marshaler](found []T, err error) ([]json.Marshaler, error) {
	rows := make([]json.Marshaler, len(found))
	for i, row := range found {
		rows[i] = row
	}
	return rows, err
}

// wantsExplanation reads the parameter explain, which needs no value.
func wantsExplanation(query url.Values) (bool, error) {
	explain, err := strconv.ParseBool(cmp.Or(query.Get("explain"), strconv.FormatBool(query.Has("explain"))))
	if err != nil {
		return false, spec.Refuse("explain is %.40q", query.Get("explain")).Advise("give true or false")
	}
	return explain, nil
}
