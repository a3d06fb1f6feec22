package pool

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

func TestLibpqsOwnSettings(t *testing.T) {
	t.Parallel()
	server, err := pgx.ParseConfig(testenv.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	login := fmt.Sprintf("port=%d user=%s password='%s' dbname=%s ", server.Port, server.User, server.Password, server.Database)
	host := "host=" + server.Host + " "
	for connection, refusal := range map[string]string{
		login + host + "keepalives=1 keepalives_idle=30 keepalives_interval=10 keepalives_count=5 tcp_user_timeout=9000": "",
		login + host + "keepalives=0 gssencmode=disable sslcompression=0 load_balance_hosts=disable":                     "",
		login + host + "ssl_min_protocol_version=TLSv1.2 fallback_application_name=mine":                                 "",

		login + "hostaddr=" + server.Host:                 "",
		login + "host=db.invalid hostaddr=" + server.Host: "",
		fmt.Sprintf("postgres:///%s?user=%s&password=%s&port=%d&hostaddr=%s", server.Database, server.User, server.Password, server.Port, server.Host): "",

		login + host + "gssencmode=require":           "sslmode=verify-full",
		login + host + "sslcrl=revoked.pem":           "sslcrl is not supported",
		login + host + "keepalives_idle=soon":         "keepalives_idle",
		login + host + "hostaddr=127.0.0.1,127.0.0.1": "each host",
	} {
		p, err := Open(t.Context(), connection)
		if err == nil {
			err = p.Ping(t.Context())
			p.Close()
		}
		if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
			t.Errorf("%s: got %v, want %q", connection, err, refusal)
		}
	}
}
