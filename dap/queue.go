package dap

import (
	"context"
	"sync"

	"cudalens/shared/bug"
)

// queue is the session's work, in order. It has no bound, because the debugger's reader must never wait for it.
type queue struct {
	mu    sync.Mutex
	tasks []func()
	ready chan struct{}
}

// post schedules work on the session's goroutine. It may be called from any goroutine.
func (q *queue) post(task func()) {
	q.mu.Lock()
	q.tasks = append(q.tasks, task)
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

func (q *queue) work(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-q.ready:
		}
		q.mu.Lock()
		tasks := q.tasks
		q.tasks = nil
		q.mu.Unlock()
		for _, task := range tasks {
			if ctx.Err() == nil {
				survive(task)
			}
		}
	}
}

func survive(task func()) {
	defer bug.Recover(nil)
	task()
}
