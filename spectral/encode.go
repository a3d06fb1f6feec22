package spectral

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/scale"
	"github.com/fiedlerdb/fiedler/spectral/internal/neighbors"
)

// A model is stored as this line, a line of JSON, the index, and then three
// little-endian arrays with a 4-byte value for each indexed row.
const modelFormat = "fiedler spectral model 2\n"

// firstFormat differs only in its header, which ends with Rows.
const firstFormat = "fiedler spectral model 1\n"

type modelHeader struct {
	Parameters Parameters     `json:"parameters"`
	Columns    int            `json:"columns"`
	Scales     []scale.Column `json:"scales,omitempty"`
	Voters     int            `json:"voters"`
	Limits     []float64      `json:"limits"`
	Rows       int            `json:"rows"`
	Kind       Kind           `json:"kind,omitempty"`
	Centers    bool           `json:"centers,omitempty"`
	Widths     []float64      `json:"widths,omitempty"`
	Resampled  bool           `json:"resampled,omitempty"`
	Rivals     []rival        `json:"rivals,omitempty"`
	Cores      []byte         `json:"cores,omitempty"`
}

// storedIndex is an index within the header.
type storedIndex struct{ *neighbors.Index }

func (x storedIndex) MarshalText() ([]byte, error) {
	data, err := x.MarshalBinary()
	return base64.StdEncoding.AppendEncode(nil, data), err
}

func (x *storedIndex) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err == nil {
		x.Index, err = neighbors.Unmarshal(data, nil)
	}
	return err
}

// MarshalBinary encodes the model in a versioned format that does not depend on the machine.
func (m *Model) MarshalBinary() ([]byte, error) {
	if err := m.ready(); err != nil {
		return nil, err
	}
	h := modelHeader{m.parameters, m.columns, m.scales, m.voters, m.limits, len(m.labels), m.kind, m.centers, m.widths, m.resampled, m.rivals, nil}
	if m.cores != nil {
		h.Cores = m.cores.Encode()
	}
	header, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	index, err := m.index.MarshalBinary()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(slices.Concat([]byte(modelFormat), header, []byte("\n"), index))
	err = errors.Join(
		binary.Write(data, binary.LittleEndian, m.labels),
		binary.Write(data, binary.LittleEndian, m.confidence),
		binary.Write(data, binary.LittleEndian, m.remoteness),
	)
	return data.Bytes(), err
}

// UnmarshalBinary decodes what [Model.MarshalBinary] wrote.
func (m *Model) UnmarshalBinary(data []byte) error {
	decoded, err := decodeModel(data, m.distance)
	if err != nil {
		return fmt.Errorf("reading a spectral model: %w", err)
	}
	*m = *decoded
	return nil
}

var errDamaged = errors.New("it is damaged")

func decodeModel(data []byte, distance func(a, b []float64) float64) (*Model, error) {
	if !bytes.HasPrefix(data, []byte(modelFormat)) && !bytes.HasPrefix(data, []byte(firstFormat)) {
		return nil, errors.New("it is not a model, or a newer release wrote it")
	}
	line, data, _ := bytes.Cut(data[len(modelFormat):], []byte("\n"))
	var h modelHeader
	if err := json.Unmarshal(line, &h); err != nil {
		return nil, err
	}
	n := h.Rows
	if n < 1 || n > len(data)/12 {
		return nil, errDamaged
	}
	index, err := neighbors.Unmarshal(data[:len(data)-12*n], distance)
	if err != nil {
		return nil, err
	}
	m := &Model{
		parameters: h.Parameters, columns: h.Columns, scales: h.Scales, voters: h.Voters, limits: h.Limits, distance: distance, index: index,
		kind: cmp.Or(h.Kind, Clusters), centers: h.Centers || h.Parameters.Method == KMeans, widths: h.Widths, resampled: h.Resampled, rivals: h.Rivals,
		labels: make([]int32, n), confidence: make([]float32, n), remoteness: make([]float32, n),
	}
	if h.Cores != nil {
		if m.cores, err = index.DecodeCores(h.Cores); err != nil {
			return nil, err
		}
	}
	arrays := bytes.NewReader(data[len(data)-12*n:])
	err = errors.Join(
		binary.Read(arrays, binary.LittleEndian, m.labels),
		binary.Read(arrays, binary.LittleEndian, m.confidence),
		binary.Read(arrays, binary.LittleEndian, m.remoteness),
	)
	if err != nil || !m.consistent() {
		return nil, errDamaged
	}
	return m, nil
}

func (m *Model) consistent() bool {
	return m.index.Len() == len(m.labels) && len(m.limits) == m.K() && m.voters >= 1 && m.columns >= 0 &&
		(m.scales == nil || len(m.scales) == m.columns) &&
		(!m.centers || len(m.labels) == m.K() && m.index.Exact()) && (m.widths == nil || m.centers && len(m.widths) == m.K() && slices.Min(m.widths) > 0) &&
		!slices.ContainsFunc(m.rivals, func(r rival) bool {
			return r.Centers.Index == nil || r.Centers.Len() != len(r.Labels) || !(r.Share >= 0)
		}) &&
		slices.Min(m.labels) >= 0 && int(slices.Max(m.labels)) < m.K() &&
		slices.Min(m.limits) > 0 && slices.Min(m.remoteness) >= 0 &&
		slices.Min(m.confidence) >= 0 && slices.Max(m.confidence) <= 1
}
