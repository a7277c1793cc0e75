package builds

import (
	"context"
	"maps"
	"slices"

	"cudalens/parser/index"
	"cudalens/shared/bug"
	"cudalens/shared/source"
	"cudalens/toolchain/workspace"
)

// job is a source to compile. header is the saved header that it is compiled for, or "".
type job struct {
	workspace.Document
	header string
}

// queue holds each file at most once, with what was saved last in front. The compiler's mutex guards it.
type queue struct {
	jobs []job
	// working says that a goroutine is taking jobs.
	working bool
	// current is the path being compiled, and stop ends that.
	current string
	stop    context.CancelFunc
}

func (q *queue) remove(path string) {
	q.jobs = slices.DeleteFunc(q.jobs, func(j job) bool { return j.Path == path })
	if q.current == path {
		q.stop()
	}
}

func (c *compiler) enqueue(jobs ...job) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, j := range jobs {
		c.queue.remove(j.Path)
	}
	c.queue.jobs = append(jobs, c.queue.jobs...)
	if !c.queue.working {
		c.queue.working = true
		c.host.Go(c.work)
	}
}

// cancel gives up on a file, whose result would be about text that is gone.
func (c *compiler) cancel(d workspace.Document) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.queue.remove(d.Path)
}

func (c *compiler) work(server context.Context) {
	for {
		ctx, stop := context.WithCancel(server)
		next, more := c.take(stop)
		if !more {
			stop()
			return
		}
		func() {
			// A bug in one compile must not leave the queue without a worker.
			defer bug.Recover(nil)
			defer stop()
			c.check(ctx, next)
		}()
	}
}

func (c *compiler) take(stop context.CancelFunc) (next job, more bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.queue.jobs) == 0 {
		c.queue = queue{}
		return job{}, false
	}
	next = c.queue.jobs[0]
	c.queue = queue{jobs: slices.Delete(c.queue.jobs, 0, 1), working: true, current: next.Path, stop: stop}
	return next, true
}

// includersOf returns the jobs that check a saved header: every open source that reads it, or else the nearest other one.
// What closed files said about the header before is forgotten.
func (c *compiler) includersOf(ctx context.Context, header workspace.Document) (jobs []job) {
	c.mutex.Lock()
	open := slices.SortedFunc(maps.Keys(c.open), index.NearestTo(header.Path))
	maps.DeleteFunc(c.results, func(path string, result compiled) bool {
		_, measured := result.measured[header.Path]
		return !c.isOpen(path) && (measured || result.headers[header.Path] != nil)
	})
	c.mutex.Unlock()
	for _, path := range open {
		if d, isReader := readerOf(ctx, header, path); isReader {
			jobs = append(jobs, job{d, header.Path})
		}
	}
	if len(jobs) > 0 {
		return jobs
	}
	if d, found := nearestReader(ctx, header); found {
		return []job{{d, header.Path}}
	}
	return nil
}

// nearestReader returns a source that reads a header: a CUDA one if possible, since only that sees its device code.
func nearestReader(ctx context.Context, header workspace.Document) (d workspace.Document, found bool) {
	if header.Index.Complete(ctx) != nil {
		return d, false
	}
	// An include may stand in a branch that is not taken.
	const mostTried = 8
	includers := slices.Collect(header.Index.Including(header.Path))
	for _, kind := range []source.Kind{source.CUDASource, source.HostSource} {
		candidates := slices.DeleteFunc(slices.Clone(includers), func(path string) bool { return source.KindOf(path) != kind })
		for _, path := range candidates[:min(len(candidates), mostTried)] {
			if d, isReader := readerOf(ctx, header, path); isReader {
				return d, true
			}
		}
	}
	return d, false
}

// readerOf returns a file if it is a source that reads a header.
func readerOf(ctx context.Context, header workspace.Document, path string) (d workspace.Document, isReader bool) {
	d, err := header.Document(path)
	return d, err == nil && index.IsCompiled(path) && reads(ctx, d, header.Path)
}

func reads(ctx context.Context, d workspace.Document, header string) bool {
	file, err := d.Analyse(ctx)
	return err == nil && slices.Contains(file.Translation().Paths(), header)
}
