package parquetfile

import (
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
)

// Column is one leaf of a file's schema.
type Column struct {
	Name    string
	Numbers bool // It is a list of numbers or booleans, or lists of such lists.
	Strings bool // It holds text, or bytes of no known meaning.

	// The definition levels from which the outermost list, and the innermost,
	// has an element. Both are 0 outside a list.
	listLevel, elementLevel int
	bytes                   bool
	logical                 format.LogicalTypeValue
}

// leaves lists the columns under a node. above has what they share, and
// annotations has the file's own description of each leaf.
func leaves(node *parquet.Column, annotations []format.SchemaElement, above Column) (columns []Column) {
	if node.Leaf() {
		c, kind := above, node.Type().Kind()
		if logical := node.Type().LogicalType(); logical != nil {
			c.logical = logical.Value
		} else { // The library drops those that it does not know, such as Float16.
			c.logical = annotations[node.Index()].LogicalType.Value
		}
		c.bytes = kind == parquet.ByteArray || kind == parquet.FixedLenByteArray
		switch c.logical.(type) {
		case *format.DecimalType, *format.Float16Type, *format.IntType:
			c.Numbers = c.listLevel > 0
		default:
			c.Numbers = c.listLevel > 0 && c.logical == nil && !c.bytes && kind != parquet.Int96
			c.Strings = c.bytes
		}
		return []Column{c}
	}
	children := node.Columns()
	for _, child := range children {
		c := above
		// A list or a map wraps its content in nodes whose names say nothing.
		wrapper := len(children) == 1 && node.Depth() > 0 && (child.Repeated() || node.Repeated())
		if !wrapper {
			c.Name = strings.TrimPrefix(c.Name+".", ".") + child.Name()
		}
		if child.Repeated() {
			if c.elementLevel = child.MaxDefinitionLevel(); c.listLevel == 0 {
				c.listLevel = c.elementLevel
			}
		}
		columns = append(columns, leaves(child, annotations, c)...)
	}
	return columns
}

const (
	secondsPerDay = 24 * 60 * 60
	julianEpoch   = 2440588 // The Julian day of 1 January 1970.
	clockLayout   = "15:04:05.999999999"
	stampLayout   = time.DateOnly + " " + clockLayout
)

// spell writes a value that is not null.
func (c *Column) spell(v parquet.Value) string {
	switch t := c.logical.(type) {
	case *format.DateType:
		return time.Unix(int64(v.Int32())*secondsPerDay, 0).UTC().Format(time.DateOnly)
	case *format.TimeType:
		return instant(integer(v).Int64(), t.Unit).Format(clockLayout)
	case *format.TimestampType:
		if t.IsAdjustedToUTC {
			return instant(v.Int64(), t.Unit).Format(stampLayout + "Z07:00")
		}
		return instant(v.Int64(), t.Unit).Format(stampLayout)
	case *format.DecimalType:
		return decimal(integer(v), int(t.Scale))
	case *format.IntType:
		if !t.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.FormatUint(uint64(v.Uint32()), 10)
		} else if !t.IsSigned {
			return strconv.FormatUint(v.Uint64(), 10)
		}
	case *format.UUIDType:
		if id, err := uuid.FromBytes(v.ByteArray()); err == nil {
			return id.String()
		}
	case *format.Float16Type:
		if data := v.ByteArray(); len(data) == 2 {
			v = parquet.FloatValue(float16.Frombits(binary.LittleEndian.Uint16(data)).Float32())
		}
	}
	switch v.Kind() {
	case parquet.Double:
		return strconv.FormatFloat(v.Double(), 'g', -1, 64)
	case parquet.Int96: // A timestamp of Spark or Impala: nanoseconds, then the Julian day.
		words := v.Int96()
		return time.Unix((int64(words[2])-julianEpoch)*secondsPerDay, int64(words[1])<<32|int64(words[0])).UTC().Format(stampLayout)
	case parquet.ByteArray, parquet.FixedLenByteArray:
		if !utf8.Valid(v.ByteArray()) {
			return `\x` + hex.EncodeToString(v.ByteArray())
		}
	default:
	}
	return v.String()
}

// number reads an element of a list of numbers. Floats, as in embeddings, skip the way through text.
func (c *Column) number(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Float:
		return float64(v.Float())
	case parquet.Double:
		return v.Double()
	case parquet.Boolean:
		return float64(v.Uint32())
	default:
		x, _ := strconv.ParseFloat(c.spell(v), 64)
		return x
	}
}

func instant(ticks int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(ticks).UTC()
	case *format.MicroSeconds:
		return time.UnixMicro(ticks).UTC()
	}
	return time.Unix(0, ticks).UTC()
}

// integer reads an int32, an int64 or bytes in two's complement, the most significant first.
func integer(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	default:
		data := v.ByteArray()
		n := new(big.Int).SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		return n
	}
}

// decimal spells n / 10^scale exactly.
func decimal(n *big.Int, scale int) string {
	const widest = 76 // The digits of the largest decimal type, of 256 bits.
	if scale < 0 || scale > widest {
		return n.String() + "e" + strconv.Itoa(-scale)
	}
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
