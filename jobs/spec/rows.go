package spec

import (
	"github.com/fiedlerdb/fiedler/internal/filter"
)

func validateWhere(where string) error {
	if where == "" {
		return nil
	}
	if _, err := filter.Parse(where); err != nil {
		return Refuse("the condition in where %v", err).Advise("use only columns, constants and the current time, " +
			"with comparisons, IN, BETWEEN, IS NULL, AND, OR and NOT; for anything else, make a view or use --query")
	}
	return nil
}
