package files

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"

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
	o := objects{places: map[string]int{}}
	var named, unnamed bool
	err := f.spool(func(add func(int, []string) error) error {
		return each(f.text(c), func(line int, value []byte) error {
			named, unnamed = named || value[0] == '{', unnamed || value[0] != '{'
			if named && unnamed {
				return f.refuse(line, "objects are mixed with other values: make every row an object")
			}
			if err := o.read(value); err != nil {
				return f.refuse(line, "%v", err)
			}
			return errors.Join(ctx.Err(), add(line, o.cells))
		})
	})
	if len(o.names) > 0 {
		f.layout = layout{names: o.names, width: len(o.names), last: math.MaxInt, everyRow: true}
	}
	return err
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
				return f.refuse(line, "this is not a whole JSON value (%v): put one object on each line, or leave it out with --skip-lines %d", err, line)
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
	return f.refuse(item, "the JSON array is not valid (%v): correct it, or put one object on each line", err)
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
	cells  []string
}

func (o *objects) read(value []byte) error {
	value, kind, _, err := jsonparser.Get(value)
	if err != nil {
		return err
	}
	if kind == jsonparser.Object {
		clear(o.cells)
		return o.readObject(value, "", 0)
	}
	o.cells = o.cells[:0]
	add := func(value []byte, kind jsonparser.ValueType, _ int, _ error) {
		o.cells = append(o.cells, cellOf(value, kind))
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
			o.names, o.cells = append(o.names, string(key)), append(o.cells, "")
		}
		o.cells[place] = cellOf(value, kind)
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
