package model

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral"
)

// A saved model is the magic, the format's version and a CRC-32 of the body,
// both in four little-endian bytes, and the body: a Model in CBOR, with its
// JSON names as keys. A field may be added within a version, since readers pass
// over those that they do not know; any other change needs a new one.
const (
	magic      = "FIEDLER MODEL\n"
	version    = 1
	headerSize = len(magic) + 8
)

// The options are constant, so neither call can fail.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortCoreDeterministic, ShortestFloat: cbor.ShortestFloat16}.UserBufferEncMode()
	decoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
)

// Encode writes the model in a versioned format.
func (m *Model) Encode() ([]byte, error) {
	buf := bytes.NewBufferString(magic)
	buf.Write(make([]byte, headerSize-len(magic)))
	if err := encoding.MarshalToBuffer(m, buf); err != nil {
		return nil, fmt.Errorf("encode the model: %w", err)
	}
	data := buf.Bytes()
	binary.LittleEndian.PutUint32(data[len(magic):], version)
	binary.LittleEndian.PutUint32(data[len(magic)+4:], crc32.ChecksumIEEE(data[headerSize:]))
	return data, nil
}

// Decode reads what Encode wrote, in this release or an earlier one. Its errors
// are of type [*spectral.InputError].
func Decode(data []byte) (*Model, error) {
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, refuse(`this is not a Fiedler model: make one with "fiedler models export"`)
	}
	if got := binary.LittleEndian.Uint32(data[len(magic):]); got > version {
		return nil, refuse("the model is in format %d, and this release reads up to format %d: upgrade Fiedler", got, version)
	}
	if binary.LittleEndian.Uint32(data[len(magic)+4:]) != crc32.ChecksumIEEE(data[headerSize:]) {
		return nil, refuse("the model is damaged or cut short: export it again")
	}
	m, err := decodeBody(data[headerSize:])
	if err != nil {
		return nil, refuse("the model cannot be read: %v", err)
	}
	return m, nil
}

// Load reads a file written by "fiedler models export".
func Load(path string) (*Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func decodeBody(body []byte) (m *Model, err error) {
	defer parallel.Recover(&err)
	m = new(Model)
	if err := decoding.Unmarshal(body, m); err != nil {
		return nil, err
	}
	if m.Features != nil {
		if err := m.Features.Restore(); err != nil {
			return nil, err
		}
		if m.Spectral == nil || m.Spectral.K() != len(m.Clusters) || !m.Features.Fits(m.Stats, len(m.Clusters)) {
			return nil, errors.New("its clusters are inconsistent")
		}
	}
	if !m.validSample() {
		return nil, errors.New("its sample is inconsistent")
	}
	return m, nil
}

func (m *Model) validSample() bool {
	s, n := &m.Sample, len(m.Sample.Keys)
	_, width := m.SampleRows().Dims()
	return len(s.Copies) == n && len(s.Cluster) == n && len(s.Confidence) == n && len(s.Outlier) == n && len(s.Embedding) == n &&
		(len(s.Features) == n || m.Features == nil && len(s.Features) == 0) &&
		(len(s.Thumbnails) == n || len(s.Thumbnails) == 0) &&
		!slices.ContainsFunc(s.Features, func(row []float64) bool { return width > 0 && len(row) != width }) &&
		!slices.ContainsFunc(s.Columns, func(c SampleColumn) bool { return len(c.Numbers) != n && (c.Numbers != nil || len(c.Texts) != n) }) &&
		!slices.ContainsFunc(s.Edges, func(e spectral.Edge) bool { return min(e.From, e.To) < 0 || max(e.From, e.To) >= n })
}

func refuse(format string, args ...any) error {
	return &spectral.InputError{Message: fmt.Sprintf(format, args...)}
}
