package jobs

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/fiedlerdb/fiedler/internal/table"
)

// thingWords name what people are usually paired with.
var thingWords = strings.Fields("item product sku article movie film song track artist book game page url video tag word term " +
	"category store shop merchant course group post ad listing venue")

// degrees counts how often each node is at each end of an edge.
func (l edgeList) degrees(nodes int) (counts [2][]int32) {
	counts = [2][]int32{make([]int32, nodes), make([]int32, nodes)}
	for e := range l.all {
		counts[0][e.From]++
		counts[1][e.To]++
	}
	return counts
}

// partSides makes a node of each value on each side, and returns their keys: the side's name, then the value.
func (l edgeList) partSides(values table.Blobs, sides ...string) (keys table.Blobs) {
	numbers := l.degrees(len(values.Ends))
	for side, name := range sides {
		field := append(binary.BigEndian.AppendUint32(nil, uint32(len(name))), name...)
		for value, count := range numbers[side] {
			if count > 0 {
				numbers[side][value] = int32(len(keys.Ends))
				keys.Append(append(field, values.At(value)...))
			}
		}
	}
	for _, run := range l {
		for i, ends := range run.ends {
			run.ends[i] = [2]int32{numbers[0][ends[0]], numbers[1][ends[1]]}
		}
	}
	return keys
}

// seemTwoSided reports whether two columns seem to number different things. Either only
// one is named for a thing, or their ids differ in range and yet meet as often as by chance:
// among nodes of one kind, loops are either ruled out or common.
func (l edgeList) seemTwoSided(nodes int, from, to string) bool {
	if isThing(from) != isThing(to) {
		return true
	}
	var edges, loops, chance, shared float64
	for e := range l.all {
		if edges++; e.From == e.To {
			loops++
		}
	}
	counts := l.degrees(nodes)
	for node, out := range counts[0] {
		in := counts[1][node]
		chance, shared = chance+float64(out)*float64(in)/edges, shared+float64(min(1, out, in))
	}
	usual := slices.Contains(sourceNames, strings.ToLower(from))
	return !usual && loops > 0 && math.Abs(loops-chance) < chance+3*math.Sqrt(chance) && shared < 0.8*float64(nodes)
}

func isThing(column string) bool {
	words := strings.FieldsFunc(strings.ToLower(column), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(thingWords, func(thing string) bool { return word == thing || word == thing+"id" || word == thing+"s" })
	})
}
