package httpapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	maxBody = 8 << 20
	// Bodies are read in pieces of this size. The first never waits for memory,
	// so no upload can hold up single rows.
	smallBody = 32 << 10
	// A piece that takes longer to arrive ends its request.
	stallTimeout = 5 * time.Second
)

var errBodyTooLarge = refuse(http.StatusRequestEntityTooLarge,
	"the body is larger than %d MiB: send the rows in several requests, or use a classify job", maxBody>>20)

// uploads bounds the memory of bodies. Each counts by what has arrived, so one
// that stalls keeps little from the others.
type uploads struct {
	bytes *semaphore.Weighted
	// When bytes runs out, one body at a time goes on regardless. Otherwise all could be left half read.
	overflow *semaphore.Weighted
}

func newUploads(memory int64) *uploads {
	return &uploads{bytes: semaphore.NewWeighted(memory - maxBody), overflow: semaphore.NewWeighted(1)}
}

// read returns a request's body. release is due even after an error.
func (u *uploads) read(ctx context.Context, w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	var counted, overflowing int64
	release = func() {
		u.bytes.Release(counted)
		u.overflow.Release(overflowing)
	}
	if r.ContentLength > maxBody {
		return nil, release, errBodyTooLarge
	}
	control := http.NewResponseController(w)
	var buffer bytes.Buffer
	for {
		_ = control.SetReadDeadline(time.Now().Add(stallTimeout)) // Every connection of this server takes one.
		_, err := io.CopyN(&buffer, r.Body, smallBody)
		switch {
		case buffer.Len() > maxBody:
			return nil, release, errBodyTooLarge
		case errors.Is(err, io.EOF):
			return buffer.Bytes(), release, control.SetReadDeadline(time.Time{})
		case err != nil || ctx.Err() != nil:
			return nil, release, spec.Refuse("the body did not arrive whole").Advise("send it again")
		case overflowing > 0:
		case u.bytes.TryAcquire(smallBody):
			counted += smallBody
		default:
			if err := u.overflow.Acquire(ctx, 1); err != nil {
				return nil, release, err
			}
			overflowing = 1
		}
	}
}
