// Package teststore gives a test an installation of its own. It stands apart
// from testenv, which the tests inside storage import.
package teststore

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/storage"
)

// Installation is Fiedler in a new database, as a superuser. Its methods fail the test on an error.
type Installation struct {
	testing.TB
	URL   string
	Store *storage.Store
	DB    *pgx.Conn
}

// New makes an installation that lasts until the test ends.
func New(t testing.TB) *Installation {
	t.Helper()
	in := &Installation{TB: t, URL: testenv.Database(t)}
	in.Store = in.Open(in.URL)
	var err error
	in.DB, err = pgx.Connect(t.Context(), in.URL)
	in.Must(err)
	t.Cleanup(func() { in.DB.Close(t.Context()) })
	return in
}

// Open opens a further store, until the test ends.
func (in *Installation) Open(url string) *storage.Store {
	in.Helper()
	store, err := storage.Open(in.Context(), url)
	in.Must(err)
	in.Cleanup(store.Close)
	return store
}

// Must fails the test unless err is nil.
func (in *Installation) Must(err error) {
	in.Helper()
	if err != nil {
		in.Fatal(err)
	}
}

// Exec runs statements on DB.
func (in *Installation) Exec(sql string, args ...any) {
	in.Helper()
	_, err := in.DB.Exec(in.Context(), sql, args...)
	in.Must(err)
}
