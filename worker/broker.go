package worker

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

// The types of task. A task is only the id of a row: what happens next is
// decided by a claim in Postgres, so a task may be lost or repeated.
const (
	taskJob  = "job"
	taskPart = "part"
)

// taskTimeout keeps asynq from timing a task out, by default after 30 minutes.
// A job has a time-out of its own.
const taskTimeout = 365 * 24 * time.Hour

// broker carries tasks between the workers of one installation.
type broker struct {
	redis        *redis.Client
	client       *asynq.Client
	address      string
	installation string
	log          *slog.Logger

	closeRedis func()
	servers    []*asynq.Server
	stopping   sync.WaitGroup
}

// openBroker uses the Redis at the URL, or one inside the process.
func openBroker(url, installation string, log *slog.Logger) (*broker, error) {
	client, address, closeRedis, err := openRedis(url)
	if err != nil {
		return nil, err
	}
	return &broker{
		redis: client, address: address, closeRedis: closeRedis,
		client: asynq.NewClientFromRedisClient(client), installation: installation, log: log,
	}, nil
}

// stop begins to shut the servers down. Handlers that are running go on.
func (b *broker) stop() {
	for _, server := range b.servers {
		b.stopping.Go(server.Shutdown)
	}
	b.servers = nil
}

// close waits only so long, since asynq cannot shut down while Redis hangs, and
// panics if its client is closed first.
func (b *broker) close(wait time.Duration) {
	b.stop()
	closed := make(chan struct{})
	go func() {
		b.stopping.Wait()
		b.closeRedis()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(wait):
	}
}

// name keeps apart the installations that share a Redis.
func (b *broker) name(task, queue string) string {
	return fmt.Sprintf("fiedler:%s:%s:%s", b.installation, task, queue)
}

// probe writes a key, since a Redis that is full, is a replica or denies
// asynq's keys still answers PING.
func (b *broker) probe(ctx context.Context) error {
	return b.redis.Set(ctx, "asynq:fiedler:probe", "", time.Minute).Err()
}

// send enqueues a task under a new random id, which no archived task can block.
func (b *broker) send(ctx context.Context, task, queue string, id int64) error {
	_, err := b.client.EnqueueContext(ctx, asynq.NewTask(task, strconv.AppendInt(nil, id, 10)),
		asynq.Queue(b.name(task, queue)), asynq.MaxRetry(0), asynq.Timeout(taskTimeout))
	if err != nil {
		return fmt.Errorf("enqueue in Redis: %w", err)
	}
	return nil
}

// serve calls handle with the tasks of one type, several at a time, until stop.
//
// handle does not get asynq's context, which ends when Redis has been away for
// 30 s, and cannot fail: retries are counted in Postgres.
func (b *broker) serve(task string, queues []string, concurrency int, check time.Duration, handle func(id int64)) error {
	weights := make(map[string]int)
	for _, queue := range queues {
		weights[b.name(task, queue)] = 1
	}
	server := asynq.NewServerFromRedisClient(b.redis, asynq.Config{
		Concurrency:       concurrency,
		Queues:            weights,
		TaskCheckInterval: check,
		ShutdownTimeout:   time.Second,
		Logger:            asynqLog{b.log},
		LogLevel:          asynq.WarnLevel,
	})
	b.servers = append(b.servers, server)
	return server.Start(asynq.HandlerFunc(func(_ context.Context, t *asynq.Task) error {
		id, err := strconv.ParseInt(string(t.Payload()), 10, 64)
		if err == nil {
			handle(id)
		}
		return err
	}))
}

// asynqLog lowers asynq's complaints to debug level. They repeat every few
// seconds while Redis is away, which the heartbeat reports once.
type asynqLog struct{ log *slog.Logger }

func (l asynqLog) Debug(args ...any) { l.log.Debug("asynq", "message", fmt.Sprint(args...)) }
func (l asynqLog) Info(args ...any)  { l.Debug(args...) }
func (l asynqLog) Warn(args ...any)  { l.Debug(args...) }
func (l asynqLog) Error(args ...any) { l.Debug(args...) }
func (l asynqLog) Fatal(args ...any) { l.log.Error("asynq", "message", fmt.Sprint(args...)) }
