package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// parseRedisURL keeps the user name and the options, which asynq's own parser
// drops. Its error never quotes the URL: a password with a stray character can
// end up in any part of it.
func parseRedisURL(raw string) (*redis.Options, error) {
	invalid := errors.New("the Redis URL is not valid: write redis://[USER:PASSWORD@]HOST[:PORT][/DB], " +
		"rediss:// for TLS or unix:///PATH, and percent-encode punctuation in the password")
	u, err := url.Parse(raw)
	if err != nil || u.Opaque != "" || u.Fragment != "" || u.User == nil && u.Host != "" && strings.Contains(raw, "@") {
		return nil, invalid
	}
	options, err := redis.ParseURL(raw)
	if err != nil {
		return nil, invalid
	}
	return options, nil
}

// quietRedis stops go-redis from printing to standard error what it also returns.
var quietRedis = sync.OnceFunc(logging.Disable)

// openRedis returns a client of the Redis at the URL, or of a new one inside
// the process when the URL is empty. It does not connect.
func openRedis(rawURL string) (client *redis.Client, stop func(), err error) {
	quietRedis()
	var options *redis.Options
	stopServer := func() {}
	if rawURL == "" {
		options, stopServer, err = startRedis()
	} else {
		options, err = parseRedisURL(rawURL)
	}
	if err != nil {
		return nil, nil, err
	}
	options.ContextTimeoutEnabled = true
	options.DialerRetries = 1 // Every caller is a loop that comes back.
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	client = redis.NewClient(options)
	client.AddHook(pauseOnError{})
	return client, func() {
		_ = client.Close() // Nothing in Redis needs saving.
		stopServer()
	}, nil
}

// startRedis starts the Redis inside the process. It listens on loopback, so a
// password keeps other local users out.
func startRedis() (*redis.Options, func(), error) {
	server, password := miniredis.NewMiniRedis(), rand.Text()
	server.RequireAuth(password)
	if err := server.Start(); err != nil {
		return nil, nil, fmt.Errorf("start the Redis inside the process: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var clock sync.WaitGroup
	// Its keys expire only when it is told that time has passed.
	clock.Go(func() {
		for sleep(ctx, time.Second) {
			server.FastForward(time.Second)
		}
	})
	return &redis.Options{Addr: server.Addr(), Password: password}, func() {
		cancel()
		clock.Wait()
		server.Close()
	}, nil
}

// pauseOnError slows failing scripts down. asynq asks for the next task again
// at once after an error, which would spin on a core while Redis is away.
type pauseOnError struct{}

func (pauseOnError) DialHook(next redis.DialHook) redis.DialHook { return next }

func (pauseOnError) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (pauseOnError) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if err != nil && strings.HasPrefix(cmd.Name(), "eval") && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
			sleep(ctx, 200*time.Millisecond)
		}
		return err
	}
}
