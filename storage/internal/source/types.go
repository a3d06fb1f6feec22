package source

import (
	"context"
	"encoding/binary"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/internal/table"
)

const (
	moneyOID = 790
	// Types from here on were made after initdb, by an extension or a user.
	firstUserOID = 16384
)

// pgType is a row of pg_type.
type pgType struct {
	OID, Array    uint32
	Name, Schema  string
	Class         string // typtype: b for base, d for domain, e for enum.
	Base, Element uint32 // Of a domain; of an array.
	BaseName      string
	Binary        bool // Can be sent and received in binary.
}

func (t *pgType) builtIn() bool { return t.OID < firstUserOID }

// extension reports a base type written in C, which only a superuser can add.
func (t *pgType) extension() bool { return !t.builtIn() && t.Class == "b" && t.Element == 0 }

// catalog holds the types that a relation's columns are made of.
type catalog struct {
	types map[uint32]*pgType
	cents float64 // Stored units in one unit of money, which depends on lc_monetary.
}

func (r *relation) loadTypes(ctx context.Context) (catalog, error) {
	rows, _ := r.tx.Query(ctx, `
		WITH RECURSIVE used(oid) AS (
			SELECT atttypid FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0
			UNION SELECT (SELECT greatest(typbasetype, typelem) FROM pg_type t WHERE t.oid = used.oid) FROM used)
		SELECT oid, typarray, typname, typnamespace::regnamespace::text, typtype::text, typbasetype,
			CASE WHEN typcategory = 'A' THEN typelem ELSE 0 END, format_type(typbasetype, typtypmod),
			typsend <> 0 AND typreceive <> 0
		FROM pg_type WHERE oid = ANY (ARRAY(SELECT oid FROM used))`, pgx.QueryExecModeExec, r.oid)
	types, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[pgType])
	c := catalog{types: make(map[uint32]*pgType, len(types))}
	for _, t := range types {
		c.types[t.OID] = t
	}
	if err == nil && c.types[moneyOID] != nil {
		q := query{sql: `SELECT 1::money`}
		err = q.each(ctx, r.conn(), func(fields [][]byte) error {
			c.cents = float64(binary.BigEndian.Uint64(fields[0]))
			return nil
		})
	}
	return c, err
}

// resolve follows domains down to their base type.
func (c catalog) resolve(oid uint32, name string) (*pgType, string) {
	t := c.types[oid]
	for t.Class == "d" {
		t, name = c.types[t.Base], t.BaseName
	}
	return t, name
}

func (c catalog) column(name, typeName string, oid uint32) *column {
	t, typeName := c.resolve(oid, typeName)
	d := c.decoder(t)
	if t.extension() && d.kind == table.Vector {
		typeName = strings.TrimPrefix(typeName, t.Schema+".")
	}
	return &column{
		Column:  table.Column{Name: name, Kind: d.kind, Type: typeName, Enum: t.Class == "e"},
		base:    t,
		spoolAs: c.withoutDomains(t),
		domain:  t.OID != oid,
		decoder: d,
	}
}

// withoutDomains gives a type that takes t's values in binary and runs no
// user's code to do so. It gives 0 for those that can be neither feature nor key.
func (c catalog) withoutDomains(t *pgType) uint32 {
	if t.Element != 0 {
		if element, _ := c.resolve(t.Element, ""); element.Element == 0 && c.withoutDomains(element) != 0 {
			return element.Array
		}
		return 0
	}
	if t.Binary && (t.builtIn() || t.Class == "e" || t.extension()) {
		return t.OID
	}
	return 0
}

func (c catalog) decoder(t *pgType) decoder {
	switch {
	case t.Class == "e", t.extension() && t.Name == "citext":
		return decoders[pgtype.TextOID]
	case t.extension() && t.Name == "vector":
		return decoder{kind: table.Vector, narrow: true, decode: decodeVector}
	case t.extension() && t.Name == "halfvec":
		return decoder{kind: table.Vector, narrow: true, decode: decodeHalfVector}
	case t.OID == moneyOID:
		return scalar(table.Number, 8, func(b []byte) float64 { return int8Value(b) / c.cents })
	case t.Element != 0:
		element, _ := c.resolve(t.Element, "")
		switch d := c.decoder(element); {
		case d.kind == table.Integer, d.kind == table.Number, d.kind == table.Boolean:
			return arrayOf(element.OID, d)
		case d.kind == table.Text && element.Element == 0 && element.OID != pgtype.UUIDOID:
			return decoder{kind: table.Text, decode: decodeTextArray}
		}
	}
	if d, ok := decoders[t.OID]; ok {
		return d
	}
	return decoder{kind: table.Other}
}
