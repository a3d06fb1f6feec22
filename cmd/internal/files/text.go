package files

import (
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/storage"
)

// typeText makes a column one of text. "None" and "-" may be categories, so
// they are missing only if the file's other columns spell a missing value so.
func (f *File) typeText(t *typing, elsewhere spellings) {
	t.Type, t.spellings = storage.TypeText, spelledEmpty
	if t.use == asKey {
		t.missing = missingValues{}
		return
	}
	if f.options.missing.texts == nil {
		t.spellings |= spelledNull | spelledError | elsewhere
		if !t.coded || len(t.texts) == 0 {
			t.spellings |= spelledNA
		}
	}
	if t.use == used && len(t.texts) <= maxTexts && !t.verbatim {
		f.mergeSlips(t)
	}
}

// mergeSlips reads a rare spelling of a category, such as "biscoe." among many
// "Biscoe", as the common one. Short codes such as Aa and AA are left alone.
func (f *File) mergeSlips(t *typing) {
	const shortest, rarity = 4, 4
	texts := slices.Sorted(maps.Keys(t.texts))
	common := map[string]string{}
	for _, text := range texts {
		if key := literal.Fold(text); t.texts[text] > t.texts[common[key]] {
			common[key] = text
		}
	}
	for _, text := range texts {
		key := literal.Fold(text)
		slip, usual := normalize(text), normalize(common[key])
		if slip == usual || utf8.RuneCountInString(key) < shortest || rarity*t.texts[text] > t.texts[common[key]] {
			continue
		}
		if t.merged == nil {
			t.merged = map[string]string{}
		}
		t.merged[slip] = usual
		f.notice("%q in column %q is read as %q", slip, t.Name, usual)
	}
}
