package encode

import (
	"encoding/base64"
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
// the others, and one of weight 0 may be absent.
func (p *Plan) Batch(records []map[string]any) (*table.Batch, error) {
	b := &table.Batch{Rows: len(records), Columns: make([]table.Values, len(p.Columns))}
	for j, source := range p.Sources() {
		v, found := &b.Columns[j], false
		v.Null = make([]bool, len(records))
		for i, record := range records {
			value, ok := record[source.Name]
			found, v.Null[i] = found || ok, value == nil
			if want := p.Columns[j].appendValue(v, value); want != "" {
				return nil, spec.Refuse("column %q of row %d is %.40s", source.Name, i+1, fmt.Sprintf("%#v", value)).Advise("give %s, or null", want)
			}
		}
		if !found && p.Columns[j].Weight == 0 {
			*v = table.Values{}
		} else if !found && len(records) > 0 {
			return nil, p.Missing(source.Name, slices.Sorted(maps.Keys(records[0])))
		}
	}
	return b, nil
}

// appendValue adds a value to a column, or says what it should have been.
func (c *Column) appendValue(v *table.Values, value any) (want string) {
	if t, isTime := value.(time.Time); isTime {
		value = t.Format(time.RFC3339Nano)
	}
	text, isText := value.(string)
	var x float64
	var ok bool
	switch c.Source.Kind {
	case table.Text:
		text, ok = toText(value)
		v.Blobs.Append([]byte(text))
		want = "a string"
	case table.Bytes:
		data, isBytes := value.([]byte)
		if isText {
			decoded, err := base64.StdEncoding.DecodeString(text)
			data, isBytes = decoded, err == nil
		}
		v.Blobs.Append(data)
		ok, want = isBytes, "an image in base64"
	case table.Vector:
		ok, want = appendVector(&v.Vectors, value), "a list of numbers"
	case table.Time:
		x, ok = c.parseTime(text)
		v.Numbers, want = append(v.Numbers, x), c.timeExample()
	case table.Boolean:
		if b, isBool := literal.Bool(text); isBool {
			value = b
		}
		x, ok = toNumber(reflect.ValueOf(value))
		v.Numbers, ok, want = append(v.Numbers, x), ok && (x == 0 || x == 1), "true or false"
	default:
		if x, ok = toNumber(reflect.ValueOf(value)); c.Source.Type == "real" {
			x = float64(float32(x))
		}
		v.Numbers, want = append(v.Numbers, x), "a number"
	}
	if ok || value == nil {
		return ""
	}
	return want
}

func toNumber(v reflect.Value) (float64, bool) {
	switch {
	case v.CanFloat():
		return v.Float(), true
	case v.Kind() == reflect.String: // A json.Number, or a numeric as many encoders write it.
		return literal.Number(v.String())
	case v.CanInt(), v.CanUint():
		return v.Convert(reflect.TypeFor[float64]()).Float(), true
	case v.Kind() == reflect.Bool && v.Bool():
		return 1, true
	}
	return 0, v.Kind() == reflect.Bool
}

// toText also takes a number, for a code, and a list, for a set.
func toText(value any) (string, bool) {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return v.String(), true
	case reflect.Bool:
		return strconv.FormatBool(v.Bool()), true
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = fmt.Sprint(v.Index(i))
		}
		return "{" + strings.Join(items, ",") + "}", true
	}
	x, ok := toNumber(reflect.ValueOf(value))
	return strconv.FormatFloat(x, 'f', -1, 64), ok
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
		element := list.Index(i)
		if element.Kind() == reflect.Interface {
			element = element.Elem()
		}
		x, ok := toNumber(element)
		if !element.IsValid() {
			x, v.Missing = math.NaN(), append(v.Missing, len(v.Wide))
		} else if !ok {
			return false
		}
		v.Wide = append(v.Wide, x)
	}
	v.Append()
	return true
}
