package topics

import (
	"slices"

	"github.com/tphakala/simd/f32"
)

// WeakShare is the share of new texts, drawn like those that were fitted, that score under [Model.Weak].
const WeakShare = 0.1

// Model places texts among topics. It is part of a saved model, so its fields
// keep their tags and their meaning.
type Model struct {
	Vocabulary vocabulary `json:"vocabulary"`
	K          int        `json:"k"`
	// The terms' weights in the topics that have them: term i's end at Ends[i].
	Ends    []uint32  `json:"ends"`
	Topics  []uint16  `json:"topics"`
	Weights []float32 `json:"weights"`
	Margin  float32   `json:"margin"` // The median lead of a text's best score over its next.
	Least   float32   `json:"least"`  // The score below which a text is like no topic.
	Weak    float32   `json:"weak"`   // The score below which [WeakShare] of the texts fell, each left out of its topic.
}

func newModel(v vocabulary, p *partition) *Model {
	m := &Model{Vocabulary: v, K: p.k}
	scales := make([]float32, p.k)
	for topic := range scales {
		scales[topic] = p.scale(int32(topic))
	}
	for roots := range slices.Chunk(p.root, p.k) {
		for topic, root := range roots {
			if root > 0 {
				m.Topics, m.Weights = append(m.Topics, uint16(topic)), append(m.Weights, root*scales[topic])
			}
		}
		m.Ends = append(m.Ends, uint32(len(m.Topics)))
	}
	slices.Sort(p.margins)
	m.Margin = max(p.margins[len(p.margins)/2], roundingError)
	slices.Sort(p.tops)
	m.Least = max(strangeShare*p.tops[int(strangeRank*float64(len(p.tops)))], roundingError)
	m.Weak = p.tops[int(WeakShare*float64(len(p.tops)))]
	return m
}

// Restore checks a model that was decoded, and makes it ready for use.
func (m *Model) Restore() (ok bool) {
	v := &m.Vocabulary
	v.index()
	return m.K > 0 && m.Margin > 0 && m.Least > 0 && len(v.Terms) > 0 && len(v.Rarity) == len(v.Terms) && len(m.Ends) == len(v.Terms) &&
		slices.IsSorted(m.Ends) && int(m.Ends[len(m.Ends)-1]) == len(m.Topics) && len(m.Weights) == len(m.Topics) &&
		!slices.ContainsFunc(m.Topics, func(topic uint16) bool { return int(topic) >= m.K })
}

// Reader reads texts with a model. It is not safe for concurrent use.
type Reader struct {
	model   *Model
	weigher *weigher
	vector  []entry
}

// NewReader returns a reader for one goroutine.
func (m *Model) NewReader() *Reader {
	return &Reader{model: m, weigher: m.Vocabulary.newWeigher()}
}

// Reading is what a model makes of a text, besides its topics.
type Reading struct {
	Known float64 // The share of its words that the model knows. It is NaN if it has none.
	Score float32 // In its best topic, or 0 if it has no known word.
}

// Read sets mix, of length K, to a unit vector that leans towards the axis of each topic as far as the text does.
func (r *Reader) Read(mix []float32, text []byte) Reading {
	m := r.model
	var known float64
	r.vector, known = r.weigher.vector(r.vector, text)
	clear(mix)
	for _, e := range r.vector {
		start := uint32(0)
		if e.at > 0 {
			start = m.Ends[e.at-1]
		}
		weights := m.Weights[start:m.Ends[e.at]]
		for i, topic := range m.Topics[start:m.Ends[e.at]] {
			mix[topic] += e.weight * weights[i]
		}
	}
	top := slices.Max(mix)
	f32.AddScalar(mix, mix, -top)
	f32.Scale(mix, mix, sharpness/m.Margin)
	f32.Clamp(mix, mix, -20, 0) // Smaller numbers say nothing more, and are slow to compute with.
	f32.Exp(mix, mix)
	f32.Normalize(mix, mix)
	if known == 0 {
		return Reading{}
	}
	return Reading{known, top}
}
