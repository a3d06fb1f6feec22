package pool

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultMaxConns = 1000 // No limit in effect: the worker's concurrency is what bounds them.
	connectTimeout  = 10 * time.Second
	idleTime        = time.Minute
)

// errUnreadable quotes nothing: an unescaped @ or / puts a piece of the password in any part of a URL.
var errUnreadable = errors.New("the database URL cannot be read: write it as postgres://user:password@host:5432/database, " +
	"with any of @ : / ? # % in the password percent-encoded, and check the values of settings such as sslmode")

func parseConfig(connection string) (*pgxpool.Config, error) {
	given, err := pgconn.ParseConfig(connection)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the database URL cannot be used: %w", file)
	}
	if err != nil || strings.Contains(given.Database, "@") || strings.Contains(given.Host, "@") && !isSocket(given.Host) {
		return nil, errUnreadable
	}
	addresses := cmp.Or(given.RuntimeParams["hostaddr"], os.Getenv("PGHOSTADDR"))
	if addresses != "" && isSocket(given.Host) {
		connection = withHost(connection, addresses)
	}
	config, err := pgxpool.ParseConfig(connection)
	if err != nil {
		return nil, errUnreadable
	}
	if given.RuntimeParams["pool_max_conns"] == "" {
		config.MaxConns = defaultMaxConns
	}
	if given.RuntimeParams["pool_max_conn_idle_time"] == "" {
		config.MaxConnIdleTime = idleTime
	}
	c := config.ConnConfig
	c.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // Unnamed statements, for PgBouncer.
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	s := settings(c.RuntimeParams)
	s["client_encoding"] = "UTF8"
	s["application_name"] = cmp.Or(s["application_name"], s.take("fallback_application_name"), "fiedler")
	s.take("hostaddr")
	if err := errors.Join(useAddresses(&c.Config, addresses), s.keepAlive(&c.Config), s.boundTLS(&c.Config), s.dropUnsupported()); err != nil {
		return nil, fmt.Errorf("the database URL cannot be used: %w", err)
	}
	return config, nil
}

func isSocket(host string) bool { return strings.HasPrefix(host, "/") }

// withHost adds a setting that overrides any host before it.
func withHost(connection, host string) string {
	if !strings.HasPrefix(connection, "postgres://") && !strings.HasPrefix(connection, "postgresql://") {
		return connection + " host=" + host
	}
	base, query, _ := strings.Cut(connection, "?")
	return base + "?" + strings.TrimPrefix(query+"&host="+url.QueryEscape(host), "&")
}

// useAddresses connects to each host at its hostaddr. TLS still checks the host's name.
func useAddresses(c *pgconn.Config, list string) error {
	if list == "" {
		return nil
	}
	type server struct {
		host string
		port uint16
	}
	servers := []server{{c.Host, c.Port}}
	for _, fallback := range c.Fallbacks {
		servers = append(servers, server{fallback.Host, fallback.Port})
	}
	servers, addresses := slices.Compact(servers), strings.Split(list, ",")
	if len(servers) != len(addresses) {
		return errors.New("give hostaddr one address for each host")
	}
	lookUp := c.LookupFunc
	c.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		at := slices.IndexFunc(servers, func(s server) bool { return s.host == host })
		return lookUp(ctx, cmp.Or(addresses[at], host))
	}
	return nil
}

// settings are what pgx would send to the server. Those that are libpq's own must be taken out.
type settings map[string]string

func (s settings) take(name string) string {
	defer delete(s, name)
	return s[name]
}

func (s settings) keepAlive(c *pgconn.Config) (err error) {
	number := func(name, unset string) int {
		n, invalid := strconv.Atoi(cmp.Or(s.take(name), unset))
		if invalid != nil {
			err = fmt.Errorf("give %s a whole number", name)
		}
		return n
	}
	// Zero leaves a value at Go's default.
	dialer := net.Dialer{Timeout: c.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   number("keepalives", "1") != 0,
		Idle:     time.Duration(number("keepalives_idle", "0")) * time.Second,
		Interval: time.Duration(number("keepalives_interval", "0")) * time.Second,
		Count:    number("keepalives_count", "0"),
	}}
	c.DialFunc = dialer.DialContext
	return err
}

var tlsVersions = map[string]uint16{
	"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func (s settings) boundTLS(c *pgconn.Config) error {
	least, knownLeast := tlsVersions[strings.ToLower(s.take("ssl_min_protocol_version"))]
	most, knownMost := tlsVersions[strings.ToLower(s.take("ssl_max_protocol_version"))]
	if !knownLeast || !knownMost {
		return errors.New("give ssl_min_protocol_version and ssl_max_protocol_version as TLSv1.2 or TLSv1.3")
	}
	for _, server := range append([]*pgconn.FallbackConfig{{TLSConfig: c.TLSConfig}}, c.Fallbacks...) {
		if server.TLSConfig != nil {
			server.TLSConfig.MinVersion, server.TLSConfig.MaxVersion = least, most
		}
	}
	return nil
}

// dropUnsupported ignores what is only a preference, and refuses a demand for safety that it cannot meet.
func (s settings) dropUnsupported() error {
	for _, name := range []string{"gsslib", "gssdelegation", "load_balance_hosts", "sslcompression", "sslkeylogfile", "tcp_user_timeout"} {
		s.take(name)
	}
	if s.take("gssencmode") == "require" {
		return errors.New("gssencmode=require is not supported: encrypt with sslmode=verify-full")
	}
	if s.take("requiressl") == "1" {
		return errors.New("requiressl is not supported: write sslmode=require")
	}
	for _, name := range []string{"requirepeer", "sslcrl", "sslcrldir", "oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope"} {
		if s.take(name) != "" {
			return fmt.Errorf("%s is not supported: remove it", name)
		}
	}
	return nil
}
