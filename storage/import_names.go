package storage

import (
	"strconv"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

const maxColumnName = 63 // Bytes; Postgres cuts a longer name short.

// reservedColumns are the names that an imported table has already.
var reservedColumns = []string{table.RowNumber, source.PackedColumn, "tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}

// ColumnNames gives the names under which columns are imported. The nth, if it
// has no name, is column_n. A long name is cut to 63 bytes, and one that is
// taken gets _2, _3 and so on.
func ColumnNames(wanted []string) []string {
	taken := map[string]bool{}
	for _, name := range reservedColumns {
		taken[name] = true
	}
	names := make([]string, len(wanted))
	// Names that are fine as they are come first, so that no made-up one takes theirs.
	for i, name := range wanted {
		if name != "" && name == fitName(name, "") && !taken[name] {
			names[i], taken[name] = name, true
		}
	}
	copies := map[string]int{}
	for i, base := range wanted {
		if names[i] != "" {
			continue
		}
		if base = fitName(base, ""); base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		name := base
		for taken[name] {
			copies[base]++
			name = fitName(base, "_"+strconv.Itoa(copies[base]+1))
		}
		names[i], taken[name] = name, true
	}
	return names
}

func fitName(name, suffix string) string {
	name = strings.ReplaceAll(name, "\x00", "")
	return strings.ToValidUTF8(name[:min(len(name), maxColumnName-len(suffix))], "") + suffix
}
