package graph

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestInsertGivesWhatBuildingAfreshWould(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var edges, arcs []Edge
		nodes := 2 + r.Int32N(8)
		for _, pair := range r.Perm(int(nodes * nodes)) {
			if from, to := int32(pair)/nodes, int32(pair)%nodes; from < to && r.IntN(2) == 0 {
				edges = append(edges, Edge{from, to, 1 + r.Float64()})
			}
		}
		first := r.IntN(len(edges) + 1)
		for _, e := range edges[first:] {
			arcs = append(arcs, e, Edge{e.To, e.From, e.Weight})
		}
		got, want := FromEdges(int(nodes), edges[:first]), FromEdges(int(nodes), edges)
		if got.Insert(arcs); !slices.Equal(got.Start, want.Start) || !slices.Equal(got.Target, want.Target) || !slices.Equal(got.Weight, want.Weight) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
