package testenv

import "testing"

func TestOwnPostgresKeepsCommitsThroughACrash(t *testing.T) {
	t.Parallel()
	p := StartPostgres(t)
	must(t, execute(p.URL, "CREATE TABLE kept ()"))
	p.Crash()
	if execute(p.URL, "SELECT") == nil {
		t.Fatal("the server still answers after a crash")
	}
	p.Start()
	must(t, execute(p.URL, "TABLE kept"))
}

func TestDatabasesAreSeparate(t *testing.T) {
	t.Parallel()
	must(t, execute(Database(t), "CREATE TABLE once ()"))
	must(t, execute(Database(t), "CREATE TABLE once ()"))
}
