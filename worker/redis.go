package worker

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// errRedisURL never quotes the URL: a password with a stray character can end up in any part of it.
var errRedisURL = errors.New("the Redis URL is not valid: write redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss:// for TLS, " +
	"unix:///PATH or redis-sentinel://HOST:PORT,HOST:PORT?master=NAME, and percent-encode punctuation in the password")

// redisTarget is a server, or the sentinels that name one.
type redisTarget struct {
	server    *redis.Options
	sentinels *redis.FailoverOptions
}

// parseRedisURL keeps the user name and the options, which asynq's own parser drops.
func parseRedisURL(raw string) (target redisTarget, err error) {
	u, err := url.Parse(raw)
	if err != nil || u.Opaque != "" || u.Fragment != "" || u.User == nil && u.Host != "" && strings.Contains(u.Path+u.RawQuery, "@") {
		return target, errRedisURL
	}
	if scheme, ok := strings.CutSuffix(u.Scheme, "-sentinel"); ok {
		target.sentinels, err = parseSentinels(*u, scheme)
	} else {
		target.server, err = redis.ParseURL(raw)
	}
	if err != nil {
		return target, errRedisURL
	}
	return target, nil
}

// parseSentinels respells asynq's form of URL as go-redis's.
func parseSentinels(u url.URL, scheme string) (*redis.FailoverOptions, error) {
	const sentinelPort = "26379"
	query := u.Query()
	query["master_name"] = query["master"]
	if query.Del("master"); query.Get("master_name") == "" {
		return nil, errRedisURL
	}
	var addresses []string
	for address := range strings.SplitSeq(u.Host, ",") {
		sentinel := url.URL{Host: address}
		addresses = append(addresses, net.JoinHostPort(sentinel.Hostname(), cmp.Or(sentinel.Port(), sentinelPort)))
	}
	query["addr"] = addresses[1:]
	u.Scheme, u.Host, u.RawQuery = scheme, addresses[0], query.Encode()
	options, err := redis.ParseFailoverURL(u.String())
	if err == nil && options.TLSConfig != nil {
		options.TLSConfig.ServerName = "" // Each server is checked against its own name.
	}
	return options, err
}

func (t redisTarget) String() string {
	if t.sentinels != nil {
		return t.sentinels.MasterName + " through " + strings.Join(t.sentinels.SentinelAddrs, ",")
	}
	return t.server.Addr
}

// client does not connect. It dials only once for a call, since every caller is a loop that comes back.
func (t redisTarget) client() (client *redis.Client) {
	if t.sentinels != nil {
		t.sentinels.ContextTimeoutEnabled, t.sentinels.DialerRetries = true, 1
		client = redis.NewFailoverClient(t.sentinels)
	} else {
		t.server.ContextTimeoutEnabled, t.server.DialerRetries = true, 1
		t.server.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
		client = redis.NewClient(t.server)
	}
	client.AddHook(processHook(pauseOnError))
	return client
}

// quietRedis stops go-redis from printing to standard error what it also returns.
var quietRedis = sync.OnceFunc(logging.Disable)

// openRedis returns a client of the Redis at the URL, or of a new one inside
// the process when the URL is empty, and an address to show.
func openRedis(rawURL string) (client *redis.Client, address string, stop func(), err error) {
	quietRedis()
	if rawURL == "" {
		client, stop, err = startRedis()
		return client, "(inside the process)", stop, err
	}
	target, err := parseRedisURL(rawURL)
	if err != nil {
		return nil, "", nil, err
	}
	client = target.client()
	return client, target.String(), func() { _ = client.Close() }, nil
}

// processHook is a [redis.Hook] on single commands.
type processHook func(ctx context.Context, cmd redis.Cmder, next redis.ProcessHook) error

func (processHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (processHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h processHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return h(ctx, cmd, next) }
}

func isScript(cmd redis.Cmder) bool { return strings.HasPrefix(cmd.Name(), "eval") }

// pauseOnError slows failing scripts down. asynq asks for the next task again
// at once after an error, which would spin on a core while Redis is away.
func pauseOnError(ctx context.Context, cmd redis.Cmder, next redis.ProcessHook) error {
	err := next(ctx, cmd)
	if err != nil && isScript(cmd) && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
		sleep(ctx, 200*time.Millisecond)
	}
	return err
}
