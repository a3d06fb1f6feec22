package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fiedlerdb/fiedler/storage/client"
)

// The job is submitted with the rows that it is for: both are committed, or neither.
func ExampleClient_Classify() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("FIEDLER_DATABASE_URL"))
	if err != nil {
		log.Print(err)
		return
	}
	defer pool.Close()

	var id int64
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO signups (id, age, income) VALUES (1001, 34, 52000)`); err != nil {
			return err
		}
		id, err = client.New(tx).Classify(ctx, client.ClassifyRequest{Model: "segments", Source: "signups"})
		return err
	})
	if err != nil {
		log.Print(err)
		return
	}
	job, err := client.New(pool).Wait(ctx, id)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println("classified into fiedler_results." + job.Result)
}
