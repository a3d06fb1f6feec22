package encode

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fiedlerdb/fiedler/internal/literal"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// Batch turns rows given by column name, as JSON or a Go program has them, into
// a batch with the plan's columns. A column that only some rows have is NULL in
// the others.
func (p *Plan) Batch(records []map[string]any) (*table.Batch, error) {
	b := &table.Batch{Rows: len(records), Columns: make([]table.Values, len(p.Columns))}
	for j, source := range p.Sources() {
		v, found := &b.Columns[j], false
		v.Null = make([]bool, len(records))
		for i, record := range records {
			value, ok := record[source.Name]
			found, v.Null[i] = found || ok, value == nil
			if want := appendValue(v, source, value); want != "" {
				return nil, spec.Refuse("column %q of row %d is %.40s", source.Name, i+1, fmt.Sprintf("%#v", value)).Advise("give %s, or null", want)
			}
		}
		if !found && len(records) > 0 {
			return nil, p.Missing(source.Name, slices.Sorted(maps.Keys(records[0])))
		}
	}
	return b, nil
}

// appendValue adds a value to a column, or says what it should have been.
func appendValue(v *table.Values, source table.Column, value any) (want string) {
	var ok bool
	switch source.Kind {
	case table.Text:
		var text string
		text, ok = toText(value)
		v.Blobs.Append([]byte(text))
		want = "a string"
	case table.Bytes:
		data, isBytes := value.([]byte)
		if text, isText := value.(string); isText {
			var err error
			data, err = base64.StdEncoding.DecodeString(text)
			isBytes = err == nil
		}
		v.Blobs.Append(data)
		ok, want = isBytes, "an image in base64"
	case table.Vector:
		ok, want = appendVector(&v.Vectors, value), "a list of numbers"
	default:
		var x float64
		x, ok, want = toScalar(source, value)
		v.Numbers = append(v.Numbers, x)
	}
	if ok || value == nil {
		return ""
	}
	return want
}

func toScalar(source table.Column, value any) (x float64, ok bool, want string) {
	text, isText := value.(string)
	switch source.Kind {
	case table.Time:
		if t, isTime := value.(time.Time); isTime {
			return seconds(t), true, ""
		}
		x, ok = parseTime(text)
		return x, ok, `a date like "2024-01-31" or "2024-01-31T09:30:00Z"`
	case table.Boolean:
		if b, err := strconv.ParseBool(text); err == nil {
			value = b
		}
		x, ok = toNumber(value)
		return x, ok && (x == 0 || x == 1), "true or false"
	default:
		if x, ok = toNumber(value); isText { // Many encoders write a numeric as a string.
			x, ok = literal.Number(text)
		}
		if source.Type == "real" {
			x = float64(float32(x))
		}
		return x, ok, "a number"
	}
}

func toNumber(value any) (float64, bool) {
	switch x := value.(type) {
	case float64:
		return x, true
	case json.Number:
		return literal.Number(string(x))
	case bool:
		if x {
			return 1, true
		}
		return 0, true
	}
	if v := reflect.ValueOf(value); v.CanInt() || v.CanUint() || v.CanFloat() {
		return v.Convert(reflect.TypeFor[float64]()).Float(), true
	}
	return 0, false
}

// toText also takes a number, for a code, and a list, for a set.
func toText(value any) (string, bool) {
	switch x := value.(type) {
	case string:
		return x, true
	case json.Number:
		return string(x), true
	case bool:
		return strconv.FormatBool(x), true
	}
	if x, ok := toNumber(value); ok {
		return strconv.FormatFloat(x, 'f', -1, 64), true
	}
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return "", false
	}
	items := make([]string, list.Len())
	for i := range items {
		items[i] = fmt.Sprint(list.Index(i))
	}
	return "{" + strings.Join(items, ",") + "}", true
}

func appendVector(v *table.Vectors, value any) bool {
	if text, ok := value.(string); ok { // As pgvector spells it.
		vector, ok := parseArray(text)
		v.Append(vector...)
		return ok
	}
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice && list.Kind() != reflect.Array {
		v.Append()
		return false
	}
	for i := range list.Len() {
		element := list.Index(i).Interface()
		x, ok := toNumber(element)
		if element == nil {
			x, v.Missing = math.NaN(), append(v.Missing, len(v.Wide))
		} else if !ok {
			return false
		}
		v.Wide = append(v.Wide, x)
	}
	v.Append()
	return true
}
