package examples_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/spectral"
)

// documents makes embeddings that take turns among three topics. Only their
// directions tell the topics apart: their lengths differ a hundredfold.
func documents(n int, seed uint64) *mat.Dense {
	const width, topics = 96, 3
	random := rand.New(rand.NewPCG(seed, 0))
	rows := mat.NewDense(n, width, nil)
	for i := range n {
		length := 0.1 + 10*random.Float64()
		for j := range width {
			value := random.NormFloat64()
			if j%topics == i%topics {
				value += 2
			}
			rows.Set(i, j, length*value)
		}
	}
	return rows
}

// Embeddings are clustered by cosine distance, and a saved model classifies more.
func Example_embeddings() {
	ctx := context.Background()
	embeddings, fresh := documents(601, 1), documents(3, 2)

	result, err := spectral.Fit(ctx, embeddings, spectral.Options{Distance: spectral.Cosine})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.K, "clusters; the first row is in", result.Labels[0])

	saved, err := result.Model.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	var loaded spectral.Model
	if err := loaded.UnmarshalBinary(saved); err != nil {
		log.Fatal(err)
	}
	found, err := loaded.Classify(ctx, fresh)
	if err != nil {
		log.Fatal(err)
	}
	for i, label := range found.Labels {
		fmt.Println("with its topic:", label == result.Labels[i])
	}
	// Output:
	// 3 clusters; the first row is in 1
	// with its topic: true
	// with its topic: true
	// with its topic: true
}
