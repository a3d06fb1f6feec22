package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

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
func parseRecords(data []byte, columns []string) ([]model.Record, error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	var wrapper struct {
		Rows json.RawMessage `json:"rows"`
	}
	if err := json.Unmarshal(data, &wrapper); isSyntaxError(err) {
		return nil, spec.Refuse(`the body is not JSON (%v)`, err).Advise(`send rows such as [{"x": 1.5, "y": 2}]`)
	}
	switch {
	case isListOfRows(wrapper.Rows):
		data = wrapper.Rows
	case data[0] != '[':
		data = append(append([]byte{'['}, data...), ']')
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	_, _ = decoder.Token() // The opening bracket.
	wanted := map[string]bool{}
	for _, name := range columns {
		wanted[name] = true
	}
	var records []model.Record
	for hints := maxHints; decoder.More(); hints = 0 {
		if len(records) == maxRows {
			return nil, refuse(http.StatusRequestEntityTooLarge, "there are more than %d rows: send them in several requests, or use a classify job", maxRows)
		}
		record, isObject := readRecord(decoder, wanted, hints)
		if !isObject {
			return nil, spec.Refuse(`row %d is not a JSON object`, len(records)+1).
				Advise(`give each value under its column's name, as in {"x": 1.5, "y": 2}`)
		}
		records = append(records, record)
	}
	return records, nil
}

func isSyntaxError(err error) bool {
	_, ok := errors.AsType[*json.SyntaxError](err)
	return ok
}

// isListOfRows tells the wrapper from a row that has a column named "rows".
func isListOfRows(value json.RawMessage) bool {
	rest, isList := bytes.CutPrefix(value, []byte("["))
	rest = bytes.TrimSpace(rest)
	return isList && (rest[0] == '{' || rest[0] == ']')
}

// readRecord reads the object that comes next in valid JSON. Only the wanted
// values are decoded: any other could take fifty times its size.
func readRecord(decoder *json.Decoder, wanted map[string]bool, hints int) (record model.Record, isObject bool) {
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, false
	}
	record = model.Record{}
	var value json.RawMessage
	for decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		_ = decoder.Decode(&value)
		if wanted[name] {
			record[name] = decodeValue(value)
		} else if hints > 0 {
			record[name], hints = nil, hints-1
		}
	}
	_, _ = decoder.Token() // The closing brace.
	return record, true
}

// nested stands for an object or a list of lists, which no column takes.
type nested struct{}

func (nested) GoString() string { return "nested JSON" }

// decodeValue keeps numbers as they are written, since a long integer may name a category.
func decodeValue(data []byte) (value any) {
	switch first := data[0]; {
	case first == '-' || '0' <= first && first <= '9':
		return json.Number(data)
	case first == '{':
		return nested{}
	case first != '[':
		_ = json.Unmarshal(data, &value)
		return value
	case bytes.ContainsAny(data[1:], "[{"): // Unless they are inside strings.
		return decodeList[string](data)
	case bytes.ContainsAny(data, `"ntf`):
		return decodeList[any](data)
	}
	return decodeList[json.Number](data)
}

func decodeList[T any](data []byte) any {
	list := make([]T, 0, 1+bytes.Count(data, []byte(",")))
	decoder := json.NewDecoder(bytes.NewReader(data))
	if decoder.UseNumber(); decoder.Decode(&list) != nil {
		return nested{}
	}
	return list
}
