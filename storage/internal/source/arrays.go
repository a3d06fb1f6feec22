package source

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// arrayOf decodes arrays of any shape, row after row, as flat vectors.
func arrayOf(oid uint32, element decoder) decoder {
	return decoder{kind: table.Vector, narrow: element.narrow, decode: func(v *table.Values, field []byte) bool {
		vectors := &v.Vectors
		cells, ok := arrayCells(field)
		switch {
		case !ok:
		case oid == pgtype.Float4OID && int32At(field, 4) == 0:
			appendFloat32s(vectors, cells, 8)
		case element.narrow:
			vectors.Narrow, ok = appendElements(vectors.Narrow, &vectors.Missing, cells, &element)
		default:
			vectors.Wide, ok = appendElements(vectors.Wide, &vectors.Missing, cells, &element)
		}
		endVector(vectors)
		return ok
	}}
}

// arrayCells skips an array's header: the number of dimensions, a flag for
// NULLs, the element type, then each dimension's length and lower bound.
func arrayCells(field []byte) (cells []byte, ok bool) {
	if len(field) < 12 {
		return nil, false
	}
	start := 12 + 8*int32At(field, 0)
	if start < 12 || start > len(field) {
		return nil, false
	}
	return field[start:], true
}

// decodeTextArray spells an array of texts as Postgres does one of one dimension.
func decodeTextArray(v *table.Values, field []byte) bool {
	cells, ok := arrayCells(field)
	text := append(v.Blobs.Data, '{') //nolint:gocritic // Assigned back below.
	for first := true; ok && len(cells) > 0; first = false {
		var cell []byte
		cell, cells, ok = cutField(cells)
		if !first {
			text = append(text, ',')
		}
		switch {
		case cell == nil:
			text = append(text, "NULL"...)
		case len(cell) > 0 && !bytes.ContainsAny(cell, "{},\"\\ \t\n\r\v\f") && !bytes.EqualFold(cell, []byte("NULL")):
			text = append(text, cell...)
		default:
			text = append(text, '"')
			for _, c := range cell {
				if c == '"' || c == '\\' {
					text = append(text, '\\')
				}
				text = append(text, c)
			}
			text = append(text, '"')
		}
	}
	text = append(text, '}')
	v.Blobs = table.Blobs{Data: text, Ends: append(v.Blobs.Ends, len(text))}
	return ok
}

func appendElements[T float32 | float64](values []T, missing *[]int, cells []byte, element *decoder) ([]T, bool) {
	for len(cells) > 0 {
		cell, rest, ok := cutField(cells)
		switch {
		case !ok, cell != nil && len(cell) < element.size:
			return values, false
		case cell == nil:
			*missing = append(*missing, len(values))
			values = append(values, T(math.NaN()))
		default:
			values = append(values, T(element.number(cell)))
		}
		cells = rest
	}
	return values, true
}

// appendFloat32s takes the last four of every stride bytes.
func appendFloat32s(vectors *table.Vectors, data []byte, stride int) {
	n, at := len(data)/stride, len(vectors.Narrow)
	vectors.Narrow = slices.Grow(vectors.Narrow, n)[:at+n]
	values := vectors.Narrow[at:]
	for i := range values {
		values[i] = float32At(data, (i+1)*stride-4)
	}
}

func endVector(vectors *table.Vectors) {
	vectors.Ends = append(vectors.Ends, len(vectors.Narrow)+len(vectors.Wide))
}

// pgvector sends 16 bits of length and 16 unused, then the elements.
const vectorHeader = 4

func decodeVector(v *table.Values, field []byte) bool {
	appendFloat32s(&v.Vectors, field[vectorHeader:], 4)
	endVector(&v.Vectors)
	return true
}

func decodeHalfVector(v *table.Values, field []byte) bool {
	for at := vectorHeader; at+2 <= len(field); at += 2 {
		// Moving the bits of a finite half into a float32 leaves its exponent
		// short by 127 - 15, subnormals included. pgvector stores no other kind.
		half := uint32(binary.BigEndian.Uint16(field[at:]))
		v.Vectors.Narrow = append(v.Vectors.Narrow, math.Float32frombits(half&0x8000<<16|half&0x7FFF<<13)*0x1p112)
	}
	endVector(&v.Vectors)
	return true
}

// cutField takes one binary COPY field off data. The field is nil for NULL.
func cutField(data []byte) (field, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	n := int32At(data, 0)
	switch {
	case n < 0:
		return nil, data[4:], true
	case n > len(data)-4:
		return nil, nil, false
	}
	return data[4 : 4+n], data[4+n:], true
}

// ArrayHeader starts a binary array of n elements, of which none is NULL.
func ArrayHeader(element uint32, n int) (header []byte) {
	for _, word := range []uint32{1, 0, element, uint32(n), 1} { // Dimensions, flags, type, length and lower bound.
		header = binary.BigEndian.AppendUint32(header, word)
	}
	return header
}

// AppendField adds a binary COPY field, or an element of an array, after its length.
func AppendField(data, field []byte) []byte {
	return append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
}
