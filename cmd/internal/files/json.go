package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/buger/jsonparser"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const maxNesting = 8 // A deeper object is kept as its text.

// openJSON reads a value on each line, or the items of one array. An object's
// keys are its columns, with a dot between nested ones; an array is a row
// without names.
func (f *File) openJSON(ctx context.Context, c content, head []byte) error {
	each := f.eachLine
	first, rest, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if bytes.HasPrefix(first, []byte("[")) && (len(rest) == 0 || !json.Valid(quoteNonFinite(first))) {
		each, f.unit = f.eachItem, "item"
	}
	rows, err := f.newSpool()
	if err != nil {
		return err
	}
	o := objects{places: map[string]int{}}
	var named, unnamed bool
	err = each(f.text(c), func(line int, value []byte) error {
		named, unnamed = named || value[0] == '{', unnamed || value[0] != '{'
		if named && unnamed {
			return f.refuse(line, "objects are mixed with other values").Advise("make every row an object")
		}
		o.row.reset(line)
		if err := o.read(value); o.width > maxColumns {
			return f.tooWide(line)
		} else if err != nil {
			return f.refuse(line, "%v", err)
		}
		return errors.Join(ctx.Err(), rows.add(&o.row, o.width))
	})
	if err != nil {
		return err
	}
	rare := f.rareKeys(o.names, rows)
	if names := slices.DeleteFunc(slices.Clone(o.names), func(name string) bool { return rare[name] }); len(names) > 0 {
		f.layout = layout{names: names, width: len(names), last: math.MaxInt, everyRow: true}
	} else if len(rare) > 0 {
		return spec.Refuse("%s has %d keys, none of them in more than a few rows", f.label, len(rare)).
			Advise("give every row the same keys, and put what varies in the values")
	}
	f.native = true
	f.records, err = rows.records(func(place int) bool { return !named || !rare[o.names[place]] })
	return err
}

// rareKeys gives the keys to leave out. Many keys that few rows have are data,
// such as ids or dates: as columns they would fill the table with rows × keys
// NULLs, and the job would skip them.
func (f *File) rareKeys(names []string, rows *spool) map[string]bool {
	const rarity, tolerated = 100, 100 // In under one row of 100; up to 100 such keys stay.
	wanted := map[string]bool{}
	for _, name := range f.options.named() {
		wanted[letters(name)] = true
	}
	rare, example := map[string]bool{}, ""
	for place, name := range names {
		if rarity*rows.filled[place] < rows.rows && !wanted[letters(name)] {
			rare[name], example = true, cmp.Or(example, name)
		}
	}
	if len(rare) <= tolerated || f.options.Input == spec.InputMatrix {
		return nil
	}
	f.notice("%d keys that are in under 1%% of the rows are left out, such as %.60q; --columns keeps those that it names", len(rare), example)
	return rare
}

func (f *File) eachLine(text *textReader, yield func(line int, value []byte) error) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, bufferSize), math.MaxInt) // The text limits the length of a line.
	for line := 1; lines.Scan() && lines.Err() == nil; line++ {
		text.endRow(line)
		value := bytes.TrimSuffix(bytes.TrimSpace(lines.Bytes()), []byte(","))
		if len(value) == 0 || f.options.skips(line) || bytes.HasPrefix(value, []byte("//")) || bytes.HasPrefix(value, []byte(fence)) {
			continue
		}
		if !json.Valid(value) {
			value = quoteNonFinite(value)
			if err := json.Unmarshal(value, new(json.RawMessage)); err != nil {
				return f.refuse(line, "this is not a whole JSON value (%v)", err).
					Advise("put one object on each line, or leave it out with --skip-lines %d", line)
			}
		}
		if err := yield(line, value); err != nil {
			return err
		}
	}
	return lines.Err()
}

func (f *File) eachItem(text *textReader, yield func(item int, value []byte) error) error {
	decoder := json.NewDecoder(text)
	_, err := decoder.Token()
	item := 1
	for ; err == nil && decoder.More(); item++ {
		var value json.RawMessage
		if err = decoder.Decode(&value); err != nil {
			break
		}
		text.endRow(text.lines)
		if err := yield(item, value); err != nil {
			return err
		}
	}
	if err == nil {
		_, err = decoder.Token() // The closing bracket.
	}
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		}
		err = errors.New("more follows its end")
	}
	if spec.IsRefusal(err) {
		return err
	}
	return f.refuse(item, "the JSON array is not valid (%v)", err).Advise("correct it, or put one object on each line")
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// quoteNonFinite makes strings of the NaN and Infinity that Python writes.
func quoteNonFinite(value []byte) []byte {
	return stringOrNonFinite.ReplaceAllFunc(value, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte(`"` + string(match) + `"`)
	})
}

// objects turns JSON values into rows, giving each new key the next column.
type objects struct {
	names  []string
	places map[string]int
	width  int
	row    sparseRow
}

func (o *objects) read(value []byte) error {
	value, kind, _, err := jsonparser.Get(value)
	if err != nil {
		return err
	}
	if kind == jsonparser.Object {
		return o.readObject(value, "", 0)
	}
	place := 0
	add := func(value []byte, kind jsonparser.ValueType, _ int, _ error) {
		if o.width = max(o.width, place+1); place < maxColumns {
			o.row.set(place, cellOf(value, kind))
		}
		place++
	}
	if kind != jsonparser.Array {
		add(value, kind, 0, nil)
		return nil
	}
	_, err = jsonparser.ArrayEach(value, add)
	return err
}

func (o *objects) readObject(object []byte, prefix string, depth int) error {
	return jsonparser.ObjectEach(object, func(key, value []byte, kind jsonparser.ValueType, _ int) error {
		if prefix != "" {
			key = append([]byte(prefix), key...)
		}
		if kind == jsonparser.Object && depth < maxNesting {
			return o.readObject(value, string(key)+".", depth+1)
		}
		place, ok := o.places[string(key)]
		if !ok {
			place = len(o.names)
			o.places[string(key)] = place
			if o.names, o.width = append(o.names, string(key)), place+1; o.width > maxColumns {
				return errEnough
			}
		}
		o.row.set(place, cellOf(value, kind))
		return nil
	})
}

func cellOf(value []byte, kind jsonparser.ValueType) string {
	if kind == jsonparser.Null {
		return ""
	}
	if kind == jsonparser.String {
		if text, err := jsonparser.ParseString(value); err == nil {
			return text
		}
	}
	return string(value)
}
