package jobs

import (
	"github.com/fxamacker/cbor/v2"
	"github.com/zeebo/xxh3"

	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
)

// batches is what a classified source has been like. It is stored with the result.
type batches struct {
	Model   uint64          `json:"model"`   // A hash of what the sums depend on: the columns' preparation and the ids.
	Drifted bool            `json:"drifted"` // The last batch called for a refit.
	Usual   *profile.Census `json:"usual"`   // The sums of the first batch, and of the later ones that did not.
}

// judge says whether the classified rows have drifted, and returns the source's batches with this one.
func (job ClassifyJob) judge(found *profile.Census, changed bool) (d Drift, encoded []byte, err error) {
	plan, fitted := job.Model.Features, job.Model.Census()
	if job.Fitted {
		return profile.Judge(plan, fitted, fitted, found), nil, nil
	}
	basis, err := cbor.Marshal([]any{plan.Columns, job.Model.ClusterIDs()})
	if err != nil {
		return d, nil, err
	}
	// The batches carry over to a version that continues the last, unless it is the refit that they called for.
	var b batches
	if hash := xxh3.Hash(basis); decoding.Unmarshal(job.Batches, &b) != nil || b.Model != hash || b.Drifted && !job.Incremental {
		b = batches{Model: hash}
	}
	d = profile.Judge(plan, fitted, b.Usual, found)
	if b.Drifted = d.Refit; b.Usual == nil {
		b.Usual = found
	} else if changed && !d.Refit {
		b.Usual.Add(found)
	}
	encoded, err = cbor.Marshal(b)
	return d, encoded, err
}
