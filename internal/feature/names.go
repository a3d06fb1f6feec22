package feature

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// What a column's name says about it.
var (
	idWords   = strings.Fields("id ids uuid guid key pk")
	CodeWords = strings.Fields("no nr number code sku isbn ean upc ssn zip zip5 zipcode postal postalcode postcode " +
		"phone telephone phonenumber mobile fax")
	keyWords = strings.Fields("no nr number code sku isbn ean upc email name username slug")
	rowNames = append(strings.Fields("row index idx rownum rowname rownames rn"), "unnamed: 0") // The last is from pandas.

	auditWords = strings.Fields("created updated modified inserted deleted loaded imported ingested synced extracted " +
		"create update insert load etl dbt sync lastmodified mtime ctime")
	ProseWords     = strings.Fields("comment comments note notes remark remarks description email url")
	NameWords      = strings.Fields("name label title")
	EmbeddingWords = strings.Fields("embedding embeddings embed emb")
	PriceWords     = strings.Fields("price fee cost fare mrr")
	LatitudeWords  = strings.Fields("lat latitude")
	LongitudeWords = strings.Fields("lon lng long longitude")

	resultNames = strings.Fields("cluster cluster_name confidence outlier reason version")
)

var wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// Postgres folds CustomerID to customerid, which ends as these words do.
var (
	foldedID = regexp.MustCompile(`^[a-z_]{3,}id$`)
	notID    = regexp.MustCompile(`(paid|laid|valid|grid|acid|lipid|fluid|humid|solid|liquid|rapid|hybrid|covid|[^a-z][abkm]id|roid)$`)
)

// words splits a name, in snake case, camel case or plain words.
func words(name string) []string {
	name = strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2"))
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Mentions reports whether any word of a name is among those given.
func Mentions(name string, among []string) bool {
	return slices.ContainsFunc(words(name), func(w string) bool { return slices.Contains(among, w) })
}

// EndsIn reports whether the last word of a name is among those given.
func EndsIn(name string, among []string) bool {
	w := words(name)
	return len(w) > 0 && slices.Contains(among, w[len(w)-1])
}

// Without returns a name less the words given, and whether it had any: "pickup" for pickup_lat.
func Without(name string, among []string) (rest string, found bool) {
	all := words(name)
	others := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return slices.Contains(among, w) })
	return strings.Join(others, " "), len(others) < len(all)
}

// NamesHour reports whether a column is named as an hour of the day is, and not as a rate.
func NamesHour(name string) bool {
	return Mentions(name, []string{"hour", "hr", "hod"}) && !Mentions(name, []string{"per"})
}

// IsID reports whether a column's name or type says that it identifies something.
func IsID(c table.Column) bool {
	w := words(c.Name)
	return c.Type == "uuid" || c.Automatic && c.Kind == table.Integer ||
		EndsIn(c.Name, idWords) || len(w) > 1 && w[0] == "id" ||
		c.Kind == table.Integer && foldedID.MatchString(c.Name) && !notID.MatchString(c.Name)
}

// MayBeKey reports whether a column that is no id is named as those are that
// often tell rows apart, such as sku, order_no and email.
func MayBeKey(c table.Column) bool {
	return (c.Kind == table.Integer || c.Kind == table.Text) && EndsIn(c.Name, keyWords)
}

// UnsafeToUse says why a column is a feature only when named, judging by the
// schema alone. It is empty for any other column.
func UnsafeToUse(c table.Column, schema table.Schema, key []string) string {
	switch {
	case slices.Contains(key, c.Name):
		return "the key"
	case slices.Contains(schema.PrimaryKey, c.Name):
		return "the primary key"
	case isResult(c.Name, schema):
		return "an earlier result"
	case c.Kind == table.Time && (c.Automatic || Mentions(c.Name, auditWords)):
		return "an audit timestamp"
	case c.Kind == table.Vector || c.Kind == table.Boolean || c.Kind == table.Time:
		return ""
	case c.References:
		return "a foreign key"
	case IsID(c):
		return "an id"
	case c.Kind == table.Integer && slices.ContainsFunc(schema.Unique, func(index []string) bool { return slices.Equal(index, []string{c.Name}) }):
		return "an id: it has a unique index"
	case c.Kind == table.Integer && slices.Contains(rowNames, strings.ToLower(c.Name)):
		return "a row number"
	case c.Kind == table.Integer && EndsIn(c.Name, CodeWords) && !strings.EqualFold(c.Name, "number"):
		return "a code, not a quantity"
	}
	return ""
}

// isResult recognises the columns that a result adds. Most of their names are
// common words, so they count only beside a cluster.
func isResult(name string, schema table.Schema) bool {
	name = strings.ToLower(name)
	if name == "cluster" || name == "cluster_name" || strings.HasPrefix(name, "fiedler_") {
		return true
	}
	_, beside := schema.Column("cluster")
	return beside && slices.Contains(resultNames, name)
}

// Find returns the column that an option names, or a refusal with the nearest match.
func Find(schema table.Schema, option, name string) (table.Column, error) {
	if c, ok := schema.Column(name); ok {
		return c, nil
	}
	names := slices.DeleteFunc(table.Names(schema.Columns), func(n string) bool { return n == table.RowNumber })
	return table.Column{}, spec.Refuse("column %q, named in %s, does not exist%s", name, option, suggest.Hint(name, names)).
		Advise("the source has %s", List(names))
}

// List joins the first few items.
func List(items []string) string {
	const most = 12
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and " + humanize.Comma(int64(len(items)-most)) + " more"
	}
	return strings.Join(items, ", ")
}
