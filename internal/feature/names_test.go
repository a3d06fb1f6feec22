package feature

import (
	"testing"

	"github.com/fiedlerdb/fiedler/internal/table"
)

func TestNamesThatAreUnsafeToUse(t *testing.T) {
	schema := table.Schema{PrimaryKey: []string{"k"}, Unique: [][]string{{"account"}, {"age", "rooms"}}}
	for kind, reasons := range map[table.Kind]map[string]string{
		table.Integer: {
			"k": "the primary key", "account": "an id: it has a unique index",
			"storeId": "an id", "Store ID": "an id", "id_cliente": "an id", "customerid": "an id", "photoid": "an id",
			"Unnamed: 0": "a row number", "Zip Code": "a code, not a quantity", "order_no": "a code, not a quantity",
			"cluster": "an earlier result",
			"age":     "", "number": "", "amountpaid": "", "uric_acid": "", "max_bid": "", "no2": "", "phone_calls": "", "version": "",
		},
		table.Number: {"uricacid": "", "house_number": "", "confidence": ""},
		table.Time:   {"created_at": "an audit timestamp", "LastModified": "an audit timestamp", "born": ""},
	} {
		for name, want := range reasons {
			if got := UnsafeToUse(table.Column{Name: name, Kind: kind}, schema, nil); got != want {
				t.Errorf("%s %s is skipped as %q, want %q", kind, name, got, want)
			}
		}
	}
}
