package spec_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

func TestRefusalKeepsCauseAndAdviceApart(t *testing.T) {
	err := spec.ClusterOptions{Key: []string{"order: id", "order: id"}}.Validate()
	want := spec.Refusal{Code: spec.BadInput, Cause: `key names "order: id" twice`, Advice: "name it once"}
	if got, ok := errors.AsType[*spec.Refusal](err); !ok || *got != want {
		t.Errorf("got %#v, want %#v", err, want)
	}
}

func TestOnlyBadInputIsAnInputError(t *testing.T) {
	for _, code := range []spec.Code{spec.BadInput, spec.NotFound, spec.NotPermitted, spec.TimedOut, spec.OverLimit} {
		err := fmt.Errorf("wrapped: %w", code.Refuse("cause").Advise("advice"))
		if _, input := errors.AsType[*spectral.InputError](err); input != (code == spec.BadInput) || spec.CodeOf(err) != code {
			t.Errorf("%s: InputError %t, code %q", code, input, spec.CodeOf(err))
		}
	}
}
