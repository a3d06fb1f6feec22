package files

import (
	"slices"
	"strings"
	"unicode"

	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// indexName names the index that pandas and R write under an empty name.
const indexName = "row_id"

// nameColumns sets f.columns, leaving out those with neither a name nor a cell.
func (f *File) nameColumns(tallies []tally) []*typing {
	var names []string
	for at, t := range tallies {
		name := ""
		if at < len(f.layout.names) {
			name = strings.Join(strings.Fields(normalize(f.layout.names[at])), " ")
		}
		if at == 0 && name == "" && len(f.layout.names) > 1 && t.values > 0 && t.digitsOnly == t.values && f.options.Input != spec.InputMatrix {
			name = indexName
		}
		if name != "" || t.values > 0 || t.spelled > spelledEmpty {
			names = append(names, name)
			f.columns = append(f.columns, column{at: at, spellings: spelledAny, missing: f.options.missing})
		}
	}
	stored := storage.ColumnNames(names)
	for i, name := range names {
		if name != "" && stored[i] != name && f.options.Input != spec.InputMatrix {
			f.notice("column %d is named %q, since its own name is taken or too long", f.columns[i].at+1, stored[i])
		}
	}
	f.matchPlaces(stored)
	f.matchNames(stored)
	typings := make([]*typing, len(f.columns))
	for i := range f.columns {
		c := &f.columns[i]
		c.Name = stored[i]
		typings[i] = &typing{column: c, tally: &tallies[c.at], request: f.request(c.Name)}
		c.lenient = typings[i].forced
	}
	f.markNodes(typings)
	f.markLetters(typings)
	return typings
}

// matchPlaces names the columns by their order, where the file or the one that
// the model was fitted on has no header. They must be as many as that one had,
// or as many as the model uses.
func (f *File) matchPlaces(names []string) {
	used := table.Names(f.options.Expect)
	if len(used) == 0 || slices.ContainsFunc(used, isOwnName) == (f.layout.names != nil) || slices.Contains(names, used[0]) {
		return
	}
	all := f.options.Fitted
	for _, wanted := range [][]string{all, slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(used, name) })} {
		if len(wanted) == len(names) {
			copy(names, wanted)
			f.notice("with no names to match, the columns are taken in the model's order: %.200s", strings.Join(wanted, ", "))
			return
		}
	}
}

// matchNames gives a name that the model or an option uses to the column that
// spells it another way, as "Body Mass" does body_mass, or has it in one
// row of its header.
func (f *File) matchNames(names []string) {
	wanted := f.options.named()
	present, spare := map[string]bool{}, map[string][]int{}
	for i, name := range names {
		if present[name] = true; !slices.Contains(wanted, name) {
			keys := []string{letters(name)}
			for _, level := range f.layout.levels {
				keys = append(keys, letters(cellAt(level, f.columns[i].at)))
			}
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				spare[key] = append(spare[key], i)
			}
		}
	}
	for _, name := range wanted {
		if key := letters(name); !present[name] && key != "" && len(spare[key]) == 1 && !slices.Contains(wanted, names[spare[key][0]]) {
			names[spare[key][0]], present[name] = name, true
		}
	}
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, literal.Fold(name))
}
