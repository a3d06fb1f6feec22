package storage

import (
	"slices"
	"testing"
)

func TestWithoutPassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:s%40id@db/shop?sslmode=require":          "postgres://me@db/shop?sslmode=require",
		"postgres://me@db/shop?password=s%40id&sslmode=require": "postgres://me@db/shop?sslmode=require",
		"postgres://me@db:5/shop?password=s%40id":               "postgres://me@db:5/shop",
		"host=db password='s@id' user=me":                       "host=db  user=me",
	} {
		if address, environment := WithoutPassword(url); address != want || !slices.Equal(environment, []string{"PGPASSWORD=s@id"}) {
			t.Errorf("%s: got %q and %q, want %q and the password", url, address, environment, want)
		}
	}
}
