package source

import (
	"encoding/json"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// PackedColumn names a bytea column that holds many columns of an import, so
// that a file can be wider than a Postgres table. Its value is their binary
// COPY fields end to end, and its comment is a [Packing] in JSON. A source
// shows those columns in its place.
const PackedColumn = "fiedler_packed"

// PackingVersion is the version of the [Packing] format that this release writes.
const PackingVersion = 1

// Packing lists the columns inside [PackedColumn].
type Packing struct {
	Version int      `json:"version"`
	Columns []Packed `json:"columns"`
}

// Packed is one column inside [PackedColumn].
type Packed struct {
	Name  string `json:"name"`
	Type  string `json:"type"`  // A name that pgtype knows, such as float8.
	Place int    `json:"place"` // Among all the source's columns, from 0, ascending.
}

// packable gives the types that can be packed, and how Postgres prints each.
var packable = map[string]struct {
	oid  uint32
	name string
}{
	"int8":        {pgtype.Int8OID, "bigint"},
	"float8":      {pgtype.Float8OID, "double precision"},
	"bool":        {pgtype.BoolOID, "boolean"},
	"text":        {pgtype.TextOID, "text"},
	"date":        {pgtype.DateOID, "date"},
	"timestamptz": {pgtype.TimestamptzOID, "timestamp with time zone"},
	"time":        {pgtype.TimeOID, "time without time zone"},
	"bytea":       {pgtype.ByteaOID, "bytea"},
	"_float8":     {pgtype.Float8ArrayOID, "double precision[]"},
}

// parse reports whether a column with this comment and type is a packed one.
func (p *Packing) parse(comment string, oid uint32) bool {
	var parsed Packing
	if oid != pgtype.ByteaOID || json.Unmarshal([]byte(comment), &parsed) != nil || parsed.Version == 0 {
		return false
	}
	*p = parsed
	return true
}

// spread puts the packed columns in their places among the others.
func (p *Packing) spread(others []*column) ([]*column, error) {
	if p.Version > PackingVersion {
		return nil, spec.Refuse("the file was imported by a newer release of Fiedler").Advise("upgrade the workers")
	}
	columns := make([]*column, 0, len(others)+len(p.Columns))
	for i, packed := range p.Columns {
		for len(others) > 0 && len(columns) < packed.Place {
			columns, others = append(columns, others[0]), others[1:]
		}
		t, ok := packable[packed.Type]
		if !ok {
			return nil, spec.Refuse("column %q is packed with the unknown type %q", packed.Name, packed.Type).Advise("import the file again")
		}
		c := &column{base: &pgType{OID: t.oid}, decoder: decoders[t.oid], cell: i + 1}
		if t.oid == pgtype.Float8ArrayOID {
			c.decoder = arrayOf(pgtype.Float8OID, decoders[pgtype.Float8OID])
		}
		c.Name, c.Kind, c.Type = packed.Name, c.decoder.kind, t.name
		columns = append(columns, c)
	}
	return append(columns, others...), nil
}
