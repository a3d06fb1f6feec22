package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

const (
	maxBody = 8 << 20
	maxRows = 10_000
	// A small body never waits for room, so no upload can hold up single rows.
	smallBody = 32 << 10
)

var errBodyTooLarge = refuse(http.StatusRequestEntityTooLarge,
	"the body is larger than %d MiB: send the rows in several requests, or use a classify job", maxBody>>20)

// classifier answers requests to classify rows.
type classifier struct {
	models *modelCache
	bodies *semaphore.Weighted // Bytes under way: decoded JSON takes many times its size.
	cores  *semaphore.Weighted // Also bounds the connections to Postgres.
}

func newClassifier(store *storage.Store, memory int64) *classifier {
	return &classifier{
		models: &modelCache{store: store, memory: memory},
		bodies: semaphore.NewWeighted(max(maxBody, memory/4)),
		cores:  semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0))),
	}
}

type classifyResponse struct {
	Model   string                 `json:"model"`
	Version int                    `json:"version"`
	Rows    []model.Classification `json:"rows"`
}

func (c *classifier) serve(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	response, err := c.classify(ctx, r)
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

func (c *classifier) classify(ctx context.Context, r *http.Request) (*classifyResponse, error) {
	if r.ContentLength > maxBody {
		return nil, errBodyTooLarge
	}
	var body bytes.Buffer
	_, err := io.CopyN(&body, r.Body, smallBody)
	if err == nil {
		weight := r.ContentLength
		if weight < 0 {
			weight = maxBody
		}
		if err := c.bodies.Acquire(ctx, weight); err != nil {
			return nil, err
		}
		defer c.bodies.Release(weight)
		_, err = io.CopyN(&body, r.Body, maxBody+1-smallBody)
	}
	if err == nil {
		return nil, errBodyTooLarge
	} else if !errors.Is(err, io.EOF) {
		return nil, spec.Refuse("the body did not arrive whole").Advise("send it again")
	}

	if err := c.cores.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.cores.Release(1)
	records, err := parseRecords(body.Bytes())
	if err != nil {
		return nil, err
	}
	saved, err := c.models.current(ctx, r.PathValue("model"))
	if err != nil {
		return nil, err
	}
	response := &classifyResponse{Model: saved.Name, Version: saved.Version, Rows: []model.Classification{}}
	if len(records) > 0 {
		response.Rows, err = saved.Model.Classify(ctx, records)
	}
	return response, err
}

// parseRecords takes a list of rows, such a list under the name "rows", or one row.
func parseRecords(data []byte) ([]model.Record, error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	var wrapper struct {
		Rows json.RawMessage `json:"rows"`
	}
	if err := json.Unmarshal(data, &wrapper); isSyntaxError(err) {
		return nil, spec.Refuse(`the body is not JSON (%v)`, err).Advise(`send rows such as [{"x": 1.5, "y": 2}]`)
	}
	switch {
	case isListOfRows(wrapper.Rows):
		data = wrapper.Rows
	case data[0] != '[':
		data = append(append([]byte{'['}, data...), ']')
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()    // A long integer may name a category.
	_, _ = decoder.Token() // The opening bracket.
	var records []model.Record
	for decoder.More() {
		if len(records) == maxRows {
			return nil, refuse(http.StatusRequestEntityTooLarge, "there are more than %d rows: send them in several requests, or use a classify job", maxRows)
		}
		var record model.Record
		if err := decoder.Decode(&record); err != nil || record == nil {
			return nil, spec.Refuse(`row %d is not a JSON object`, len(records)+1).
				Advise(`give each value under its column's name, as in {"x": 1.5, "y": 2}`)
		}
		records = append(records, record)
	}
	return records, nil
}

func isSyntaxError(err error) bool {
	_, ok := errors.AsType[*json.SyntaxError](err)
	return ok
}

// isListOfRows tells the wrapper from a row that has a column named "rows".
func isListOfRows(value json.RawMessage) bool {
	rest, isList := bytes.CutPrefix(value, []byte("["))
	rest = bytes.TrimSpace(rest)
	return isList && (rest[0] == '{' || rest[0] == ']')
}
