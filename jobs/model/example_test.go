package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fiedlerdb/fiedler/jobs/model"
)

// A file written by "fiedler models export" classifies with no database.
func ExampleLoad() {
	m, err := model.Load("testdata/format1.fiedler")
	if err != nil {
		log.Fatal(err)
	}
	found, err := m.Classify(context.Background(), []model.Record{
		{"spend": 19.5, "joined": "2023-11-14", "plan": "free", "active": true, "place": []float32{0.2, -0.4}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found[0].Cluster, found[0].Name, found[0].Outlier)
	// Output: 1 small false
}
