package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// tryLock returns the file locked, or nil if someone else holds the lock.
// Closing the file releases it.
func tryLock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w: set FIEDLER_HOME to a folder of your own", err)
	}
	switch err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); {
	case err == nil:
		return file, nil
	case errors.Is(err, syscall.EWOULDBLOCK):
		return nil, file.Close()
	default:
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
}

func waitLock(ctx context.Context, path string, how int) (file *os.File, err error) {
	err = poll(ctx, func() (bool, error) {
		file, err = tryLock(path, how)
		return file != nil, err
	})
	return file, err
}

func isLocked(path string) (bool, error) {
	file, err := tryLock(path, syscall.LOCK_EX)
	if file == nil {
		return true, err
	}
	return false, errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close())
}

// poll calls done until it reports true or fails. A blocking flock could not be cancelled.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := time.Millisecond; ; pause = min(pause+pause/16, 50*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
