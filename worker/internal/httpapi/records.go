package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/buger/jsonparser"

	"github.com/fiedlerdb/fiedler/jobs/model"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	maxRows = 10_000
	// Of the first row's other names, so many are kept, to suggest for a column that is missing.
	maxHints = 200
)

// parseRecords takes a list of rows, such a list under the name "rows", or one row.
// Its records have values for the given columns alone.
//
// Once encoding/json has found the body valid, jsonparser walks it, several times as fast.
func parseRecords(data []byte, columns []string) (records []model.Record, err error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if !json.Valid(data) {
		return nil, notJSON(json.Unmarshal(data, new(json.RawMessage)))
	}
	wanted := make(map[string]string, len(columns)) // Each to itself, so that records share their names.
	for _, name := range columns {
		wanted[name] = name
	}
	hints := maxHints
	_, invalid := jsonparser.ArrayEach(listOfRows(data), func(row []byte, kind jsonparser.ValueType, _ int, _ error) {
		switch {
		case err != nil:
		case len(records) == maxRows:
			err = refuse(http.StatusRequestEntityTooLarge, "there are more than %d rows: send them in several requests, or use a classify job", maxRows)
		case kind != jsonparser.Object:
			err = spec.Refuse(`row %d is not a JSON object`, len(records)+1).
				Advise(`give each value under its column's name, as in {"x": 1.5, "y": 2}`)
		default:
			var record model.Record
			record, err = readRecord(row, wanted, hints)
			records, hints = append(records, record), 0
		}
	})
	return records, cmp.Or(err, notJSON(invalid))
}

func notJSON(cause error) error {
	if cause == nil {
		return nil
	}
	return spec.Refuse(`the body is not JSON (%v)`, cause).Advise(`send rows such as [{"x": 1.5, "y": 2}]`)
}

// listOfRows gives any form of the body as a list.
func listOfRows(body []byte) []byte {
	if body[0] == '[' {
		return body
	}
	list := slices.Concat([]byte("["), body, []byte("]"))
	// Any error is met again in the row.
	_ = jsonparser.ObjectEach(body, func(name, value []byte, kind jsonparser.ValueType, _ int) error {
		// A row may have a column of that name, but not one of objects.
		if kind == jsonparser.Array && bytes.EqualFold(name, []byte("rows")) && bytes.ContainsAny(bytes.TrimSpace(value[1:])[:1], "{]") {
			list = value
		}
		return nil
	})
	return list
}

// readRecord decodes only the wanted values of an object: any other could take fifty times its size.
func readRecord(object []byte, wanted map[string]string, hints int) (model.Record, error) {
	record := make(model.Record, min(len(wanted), bytes.Count(object, []byte(":"))))
	return record, notJSON(jsonparser.ObjectEach(object, func(name, value []byte, kind jsonparser.ValueType, _ int) error {
		if column, ok := wanted[string(name)]; ok {
			record[column] = decodeValue(value, kind)
		} else if hints > 0 {
			record[string(name)], hints = nil, hints-1
		}
		return nil
	}))
}

// nested stands for an object or a list of lists, which no column takes.
type nested struct{}

func (nested) GoString() string { return "nested JSON" }

// decodeValue keeps numbers as they are written, since a long integer may name a category.
// A string comes without its quotes.
func decodeValue(data []byte, kind jsonparser.ValueType) any {
	switch {
	case kind == jsonparser.Number:
		return json.Number(data)
	case kind == jsonparser.Null:
		return nil
	case kind == jsonparser.Boolean:
		return data[0] == 't'
	case kind == jsonparser.String:
		return decodeString(data)
	case kind == jsonparser.Object:
		return nested{}
	case bytes.ContainsAny(data[1:], "[{"): // Unless they are inside strings.
		return decodeList[string](data)
	case bytes.ContainsAny(data, `"ntf`):
		return decodeList[any](data)
	}
	numbers := make([]json.Number, 0, 1+bytes.Count(data, []byte(",")))
	for number := range strings.SplitSeq(string(data[1:len(data)-1]), ",") {
		if number = strings.TrimSpace(number); number != "" {
			numbers = append(numbers, json.Number(number))
		}
	}
	return numbers
}

func decodeString(data []byte) string {
	if bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data) {
		return string(data)
	}
	var text string
	_ = json.Unmarshal(slices.Concat([]byte(`"`), data, []byte(`"`)), &text) // It is known to be valid.
	return text
}

func decodeList[T any](data []byte) any {
	list := make([]T, 0, 1+bytes.Count(data, []byte(",")))
	decoder := json.NewDecoder(bytes.NewReader(data))
	if decoder.UseNumber(); decoder.Decode(&list) != nil {
		return nested{}
	}
	return list
}
