package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// startRedis starts the Redis inside the process. It listens on loopback, so a
// password keeps other local users out.
func startRedis() (client *redis.Client, stop func(), err error) {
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
	client = redisTarget{server: &redis.Options{Addr: server.Addr(), Password: password}}.client()
	client.AddHook(processHook((&emptyQueues{found: map[string]bool{}}).skip))
	return client, func() {
		_ = client.Close() // Nothing in Redis needs saving.
		cancel()
		clock.Wait()
		server.Close()
	}, nil
}

// emptyQueues answers asynq's polls of a queue that it has found empty. Each would
// cost miniredis a new Lua interpreter, which adds up to a good part of a core.
// Only this process can fill such a queue, and only with a script that gives an answer.
type emptyQueues struct {
	mu    sync.Mutex // Held through a script, as Redis runs one at a time anyway.
	found map[string]bool
}

func (q *emptyQueues) skip(ctx context.Context, cmd redis.Cmder, next redis.ProcessHook) error {
	const throughFirstKey = 4 // EVALSHA, the script, the number of keys, the queue.
	if !isScript(cmd) || len(cmd.Args()) < throughFirstKey {
		return next(ctx, cmd)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	poll := fmt.Sprint(cmd.Args()[:throughFirstKey])
	if q.found[poll] {
		return redis.Nil
	}
	err := next(ctx, cmd)
	if errors.Is(err, redis.Nil) {
		q.found[poll] = true
	} else {
		clear(q.found)
	}
	return err
}
