package files

import "github.com/fiedlerdb/fiedler/storage"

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
}
