package storage
import ("testing";"github.com/fiedlerdb/fiedler/internal/testenv")
func TestOpenTmp(t *testing.T){ s,err:=Open(t.Context(),testenv.Database(t)); if err!=nil{t.Fatal(err)}; s.Close()}
