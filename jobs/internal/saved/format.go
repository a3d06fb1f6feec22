package saved

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// A saved model is the magic, the format's version and a CRC-32 of the body,
// both in four little-endian bytes, and the body: a [stored] in CBOR, with its
// JSON names as keys. A field may be added within a version, since readers pass
// over those that they do not know; any other change needs a new one.
const (
	magic      = "FIEDLER MODEL\n"
	version    = 1
	headerSize = len(magic) + 8
)

// stored is the body of a saved model. Its keys, and those of the types in it, never change.
type stored struct {
	Key      []table.Column   `json:"key"`
	Features *encode.Plan     `json:"features"`
	Spectral *spectral.Model  `json:"spectral"`
	Stats    *encode.Stats    `json:"stats"`
	Summary  spectral.Summary `json:"summary"`
	Columns  []feature.Choice `json:"columns"`
	Clusters []Cluster        `json:"clusters"`
	Rows     int64            `json:"rows"`
	Outliers int64            `json:"outliers"`
	Sample   profile.Sample   `json:"sample"`
	Memory   []Memory         `json:"memory,omitempty"`
	Origin   *Origin          `json:"origin,omitempty"`
}

// The options are constant, so neither call can fail.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortCoreDeterministic, ShortestFloat: cbor.ShortestFloat16}.UserBufferEncMode()
	decoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
)

// Encode writes the model in a versioned format.
func (m *Model) Encode() ([]byte, error) {
	buf := bytes.NewBufferString(magic)
	buf.Write(make([]byte, headerSize-len(magic)))
	if err := encoding.MarshalToBuffer((*stored)(m), buf); err != nil {
		return nil, fmt.Errorf("encode the model: %w", err)
	}
	data := buf.Bytes()
	binary.LittleEndian.PutUint32(data[len(magic):], version)
	binary.LittleEndian.PutUint32(data[len(magic)+4:], crc32.ChecksumIEEE(data[headerSize:]))
	return data, nil
}

// Decode reads what Encode wrote, in this release or an earlier one. Its errors
// are refusals.
func Decode(data []byte) (*Model, error) {
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, spec.Refuse("this is not a Fiedler model").Advise(`make one with "fiedler models export"`)
	}
	if got := binary.LittleEndian.Uint32(data[len(magic):]); got > version {
		return nil, spec.Refuse("the model is in format %d, and this release reads up to format %d", got, version).Advise("upgrade Fiedler")
	}
	if binary.LittleEndian.Uint32(data[len(magic)+4:]) != crc32.ChecksumIEEE(data[headerSize:]) {
		return nil, spec.Refuse("the model is damaged or cut short").Advise("export it again")
	}
	m, err := decodeBody(data[headerSize:])
	if err != nil {
		return nil, spec.Refuse("the model cannot be read: %v", err)
	}
	return m, nil
}

func decodeBody(body []byte) (m *Model, err error) {
	defer parallel.Recover(&err)
	m = new(Model)
	if err := decoding.Unmarshal(body, (*stored)(m)); err != nil {
		return nil, err
	}
	if m.Features != nil {
		if err := m.Features.Restore(); err != nil {
			return nil, err
		}
		if m.Spectral == nil || m.Spectral.K() != len(m.Clusters) || !m.Features.Fits(m.Stats, len(m.Clusters)) ||
			m.Origin != nil && len(m.Origin.Sizes) != len(m.Clusters)+2 {
			return nil, errors.New("its clusters are inconsistent")
		}
		m.Sample.Width = m.Features.Width()
	}
	if !m.Sample.Valid(m.Features == nil) {
		return nil, errors.New("its sample is inconsistent")
	}
	return m, nil
}
