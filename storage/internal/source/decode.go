package source

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// decoder reads the binary form of one type, as its send function writes it.
type decoder struct {
	kind   table.Kind
	narrow bool // float32 holds every value, or every element, exactly.
	// A type that is held as a number has these; size is 0 if it varies.
	size   int
	number func(field []byte) float64
	// Any other type has this, which reports whether the field was well formed.
	decode func(v *table.Values, field []byte) bool
}

const (
	uuidLength    = 36
	secondsPerDay = 86400
	epoch2000     = 946684800 // Postgres counts from 2000-01-01, in seconds since 1970.
)

var decoders = map[uint32]decoder{
	pgtype.BoolOID:        narrow(scalar(table.Boolean, 1, func(b []byte) float64 { return float64(b[0]) })),
	pgtype.Int2OID:        narrow(scalar(table.Integer, 2, func(b []byte) float64 { return float64(int16At(b, 0)) })),
	pgtype.Int4OID:        scalar(table.Integer, 4, func(b []byte) float64 { return float64(int32At(b, 0)) }),
	pgtype.Int8OID:        scalar(table.Integer, 8, int8Value),
	pgtype.Float4OID:      narrow(scalar(table.Number, 4, func(b []byte) float64 { return float64(float32At(b, 0)) })),
	pgtype.Float8OID:      scalar(table.Number, 8, func(b []byte) float64 { return math.Float64frombits(binary.BigEndian.Uint64(b)) }),
	pgtype.NumericOID:     scalar(table.Number, 0, numericValue),
	pgtype.IntervalOID:    scalar(table.Number, 16, intervalValue),
	pgtype.DateOID:        scalar(table.Time, 4, dateValue),
	pgtype.TimestampOID:   scalar(table.Time, 8, timestampValue),
	pgtype.TimestamptzOID: scalar(table.Time, 8, timestampValue),
	pgtype.TimeOID:        scalar(table.Time, 8, timeValue),
	pgtype.TimetzOID:      scalar(table.Time, 12, timeValue), // As the clock showed it.
	pgtype.TextOID:        {kind: table.Text, decode: decodeBytes},
	pgtype.VarcharOID:     {kind: table.Text, decode: decodeBytes},
	pgtype.NameOID:        {kind: table.Text, decode: decodeBytes},
	pgtype.BPCharOID:      {kind: table.Text, decode: decodePadded},
	pgtype.UUIDOID:        {kind: table.Text, decode: decodeUUID},
	pgtype.ByteaOID:       {kind: table.Bytes, decode: decodeBytes},
}

func scalar(kind table.Kind, size int, number func([]byte) float64) decoder {
	return decoder{kind: kind, size: size, number: number}
}

func narrow(d decoder) decoder {
	d.narrow = true
	return d
}

func int16At(b []byte, at int) int { return int(int16(binary.BigEndian.Uint16(b[at:]))) }
func int32At(b []byte, at int) int { return int(int32(binary.BigEndian.Uint32(b[at:]))) }
func int64Of(b []byte) int64       { return int64(binary.BigEndian.Uint64(b)) }
func int8Value(b []byte) float64   { return float64(int64Of(b)) }
func timeValue(b []byte) float64   { return int8Value(b) / 1e6 }

func float32At(b []byte, at int) float32 {
	return math.Float32frombits(binary.BigEndian.Uint32(b[at:]))
}

func dateValue(b []byte) float64 {
	days := int32At(b, 0)
	if days == math.MaxInt32 || days == math.MinInt32 {
		return math.Inf(days)
	}
	return float64(days)*secondsPerDay + epoch2000
}

func timestampValue(b []byte) float64 {
	micros := int64Of(b)
	if micros == math.MaxInt64 || micros == math.MinInt64 {
		return math.Copysign(math.Inf(1), float64(micros))
	}
	return float64(micros/1e6+epoch2000) + float64(micros%1e6)/1e6
}

// intervalValue agrees with extract(epoch FROM interval).
func intervalValue(b []byte) float64 {
	days, months := int32At(b, 8), int32At(b, 12)
	if days == months && (days == math.MaxInt32 || days == math.MinInt32) {
		return math.Inf(days)
	}
	return timeValue(b) + (float64(days)+30*float64(months%12)+365.25*float64(months/12))*secondsPerDay
}

// numericValue rounds as a cast to double precision does. A numeric is its
// count of base-10,000 digits, the first one's power, a sign, a scale, and the digits.
func numericValue(b []byte) float64 {
	count, weight, sign := int(binary.BigEndian.Uint16(b)), int16At(b, 2), binary.BigEndian.Uint16(b[4:])
	switch sign {
	case 0xC000:
		return math.NaN()
	case 0xD000:
		return math.Inf(1)
	case 0xF000:
		return math.Inf(-1)
	}
	count = min(count, 10) // Later digits are far below what a float64 holds.
	exponent := 4 * (weight - count + 1)
	var whole uint64
	for i := range min(count, 4) {
		whole = whole*10000 + uint64(int16At(b, 8+2*i))
	}
	var x float64
	switch exact := count <= 4 && whole < 1<<53; {
	case exact && 0 <= exponent && exponent <= 22: // Both operands are exact, so there is one rounding.
		x = float64(whole) * math.Pow10(exponent)
	case exact && -22 <= exponent && exponent < 0:
		x = float64(whole) / math.Pow10(-exponent)
	default:
		x = longNumeric(b[8:8+2*count], exponent)
	}
	if sign != 0 {
		return -x
	}
	return x
}

func longNumeric(digits []byte, exponent int) float64 {
	text := make([]byte, 0, 56)
	for at := 0; at < len(digits); at += 2 {
		d := int16At(digits, at)
		text = append(text, byte('0'+d/1000), byte('0'+d/100%10), byte('0'+d/10%10), byte('0'+d%10))
	}
	text = strconv.AppendInt(append(text, 'e'), int64(exponent), 10)
	x, _ := strconv.ParseFloat(string(text), 64) // Out of range gives an infinity.
	return x
}

func decodeBytes(v *table.Values, field []byte) bool {
	v.Blobs.Append(field)
	return true
}

// decodePadded drops the padding of char(n), which Postgres ignores too.
func decodePadded(v *table.Values, field []byte) bool {
	return decodeBytes(v, bytes.TrimRight(field, " "))
}

func decodeUUID(v *table.Values, field []byte) bool {
	v.Blobs.Data = appendUUID(v.Blobs.Data, field)
	v.Blobs.Ends = append(v.Blobs.Ends, len(v.Blobs.Data))
	return true
}

func appendUUID(text, uuid []byte) []byte {
	for _, n := range [...]int{4, 2, 2, 2} {
		text, uuid = append(hex.AppendEncode(text, uuid[:n]), '-'), uuid[n:]
	}
	return hex.AppendEncode(text, uuid)
}
