package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Input says what a source's rows are.
type Input string

// The kinds of input.
const (
	InputFeatures Input = "features"
	InputMatrix   Input = "matrix"
	InputEdges    Input = "edges"
	// InputBipartite is a list of edges whose two columns are separate sets of nodes, such as users and items.
	InputBipartite Input = "bipartite"
)

// IsGraph reports whether the source holds similarities, and not features.
func (i Input) IsGraph() bool { return i == InputMatrix || i.IsEdges() }

// IsEdges reports whether each row of the source is an edge.
func (i Input) IsEdges() bool { return i == InputEdges || i == InputBipartite }

// ClusterOptions are the options of a cluster job, as stored in JSON.
type ClusterOptions struct {
	spectral.Options
	Where   string             `json:"where,omitempty"`  // A condition in a subset of SQL. Only the rows that meet it are read.
	Within  string             `json:"within,omitempty"` // MODEL:CLUSTER, by id or name. Only the rows of that cluster are read.
	Key     []string           `json:"key,omitempty"`
	Columns []string           `json:"columns,omitempty"`
	Exclude []string           `json:"exclude,omitempty"`
	Types   map[string]string  `json:"types,omitempty"`
	Weights map[string]float64 `json:"weights,omitempty"`
	Input   Input              `json:"input,omitempty"`
	Force   bool               `json:"force,omitempty"` // Publish even if the guard would hold the version back.
}

// ClassifyOptions are the options of a classify job, as stored in JSON.
type ClassifyOptions struct {
	Key   []string `json:"key,omitempty"`   // Empty means the model's.
	Where string   `json:"where,omitempty"` // As for a cluster job.
	Into  string   `json:"into,omitempty"`  // The result's name in fiedler_results.
}

// ParseClusterOptions reads and validates a JSON object. Nothing, or null,
// gives the defaults. Its errors are refusals.
func ParseClusterOptions(data []byte) (ClusterOptions, error) {
	var o ClusterOptions
	if err := parseOptions(data, &o); err != nil {
		return o, err
	}
	return o, o.Validate()
}

// ParseClassifyOptions is [ParseClusterOptions] for a classify job.
func ParseClassifyOptions(data []byte) (ClassifyOptions, error) {
	var o ClassifyOptions
	if err := parseOptions(data, &o); err != nil {
		return o, err
	}
	return o, o.Validate()
}

// Validate refuses what is wrong with the options whatever the source is.
func (o ClusterOptions) Validate() error {
	if err := cmp.Or(checkNames("key", o.Key), checkNames("columns", o.Columns), validateWhere(o.Where)); err != nil {
		return err
	}
	switch o.Input {
	case "", InputFeatures:
		return cmp.Or(o.Options.Validate(), o.validateColumns())
	case InputMatrix, InputEdges, InputBipartite:
		return cmp.Or(o.ValidateGraph(), o.validateGraphColumns())
	}
	return Refuse("input %q is unknown", o.Input).Advise("use one of features, matrix, edges, bipartite")
}

func (o ClusterOptions) validateGraphColumns() error {
	switch {
	case len(o.Types) > 0 || len(o.Weights) > 0:
		return Refuse("input %s is used as given, so types and weights have no effect", o.Input).Advise("remove them")
	case o.Input.IsEdges() && len(o.Key) > 0:
		return Refuse("the result of a list of edges is keyed by node").Advise("remove the option key")
	case o.Input.IsEdges() && (len(o.Columns) == 1 || len(o.Columns) > 3):
		return Refuse("a list of edges has two or three columns").Advise("give columns as source, target and, if there is one, weight")
	}
	return o.validateColumns()
}

// Validate refuses what is wrong with the options whatever the source is.
func (o ClassifyOptions) Validate() error {
	return cmp.Or(checkNames("key", o.Key), validateWhere(o.Where))
}

func checkNames(option string, names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if name == "" {
			return Refuse("%s has an empty name", option).Advise("give column names")
		}
		if seen[name] {
			return Refuse("%s names %q twice", option, name).Advise("name it once")
		}
		seen[name] = true
	}
	return nil
}

// parseOptions fills a struct one option at a time, so that an error can name
// the option and say what it takes.
func parseOptions[T any](data []byte, options *T) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return Refuse(`the options are not a JSON object`).Advise(`write them like {"k": 3, "exclude": ["email"]}`)
	}
	fields := map[string]reflect.Value{}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = reflect.ValueOf(options).Elem().FieldByIndex(f.Index)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field, ok := fields[name]
		if !ok {
			known := slices.Sorted(maps.Keys(fields))
			return Refuse("option %q is unknown%s", name, suggest.Hint(name, known)).Advise("the options are %s", strings.Join(known, ", "))
		}
		value := given[name]
		if field.Kind() == reflect.Slice && value[0] == '"' {
			value = slices.Concat([]byte("["), value, []byte("]"))
		}
		if err := json.Unmarshal(value, field.Addr().Interface()); err != nil {
			return Refuse("option %s is %.60s", name, given[name]).Advise("give %s", expected(field.Type()))
		}
		// Zero would silently mean "not given".
		if (field.CanInt() || field.CanFloat()) && field.IsZero() && string(value) != "null" {
			return Refuse("option %s is 0", name).Advise("give a number above 0, or leave the option out")
		}
	}
	return nil
}

func expected(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Uint64:
		return "a positive whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Slice:
		return `a list of column names, like ["a", "b"]`
	case reflect.Map:
		return `an object that gives each column ` + expected(t.Elem())
	default:
		return "text in quotes"
	}
}
