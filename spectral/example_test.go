package spectral_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral"
)

func ExampleFit() {
	ctx := context.Background()
	data := mat.NewDense(9, 1, []float64{1, 2, 3, 2.5, 1.5, 20, 21, 22, 20.5})
	result, err := spectral.Fit(ctx, data, spectral.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.K, "clusters:", result.Labels)

	fresh, err := result.Model.Classify(ctx, mat.NewDense(2, 1, []float64{2.2, 500}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fresh.Labels, fresh.Outlier)
	// Output:
	// 2 clusters: [1 1 1 1 1 2 2 2 2]
	// [1 2] [false true]
}

func ExampleFitGraph() {
	friends := spectral.Graph{Nodes: 7}
	for _, pair := range [][2]int{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}, {3, 4}, {4, 5}, {4, 6}, {5, 6}} {
		friends.Edges = append(friends.Edges, spectral.Edge{From: pair[0], To: pair[1], Weight: 1})
	}
	result, err := spectral.FitGraph(context.Background(), friends, spectral.Options{K: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Labels)
	// Output: [1 1 1 1 2 2 2]
}

func ExampleFitItems() {
	hours := []int{22, 23, 0, 1, 2, 11, 12, 13, 14}
	onClock := func(a, b int) float64 { return float64(min((a-b+24)%24, (b-a+24)%24)) }
	result, err := spectral.FitItems(context.Background(), hours, onClock, spectral.Options{K: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Labels)
	// Output: [1 1 1 1 1 2 2 2 2]
}
