package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"cudalens/parser/index"
	"cudalens/shared/bug"
	"cudalens/shared/cache"
	"cudalens/shared/config"
	"cudalens/shared/source"
	"cudalens/toolchain/build"
)

// maxLooseFiles is the most files around a lone file that are taken for its project. More means a home or scratch folder.
const maxLooseFiles = 2000

// folder is one project root.
type folder struct {
	workspace *Workspace
	root      string
	// loose marks a folder that the editor did not open: it exists for a lone file.
	loose bool
	// roots is what gets indexed and watched: the root, or nothing.
	roots   []string
	ctx     context.Context
	stop    context.CancelFunc
	watcher *watcher

	// The workspace's lock guards these.
	snapshot *Snapshot
	editor   []byte
	pending  pending
	// reconciling says that a goroutine is working off pending, or that the folder has not started.
	reconciling bool

	// Only that goroutine touches these.
	stopScan, stopRefine context.CancelFunc
}

// pending is what the background has yet to act on.
type pending struct {
	paths []string
	// settings, sources and everything say what has changed: the settings, the index's view of the disk, or whole folders.
	settings, sources, everything bool
	// refined is a better account of the project base.
	base, refined *build.Project
}

func newFolder(w *Workspace, root string, loose bool) *folder {
	f := &folder{workspace: w, root: root, loose: loose, reconciling: true, stopScan: func() {}, stopRefine: func() {}}
	f.ctx, f.stop = context.WithCancel(w.ctx)
	if !loose || isProject(root) {
		f.roots = []string{root}
	}
	f.watcher = newWatcher(f.ctx, f.roots, func(paths []string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		f.touch(paths)
	})
	f.snapshot = &Snapshot{Index: index.New(nil, nil)}
	f.change(func(s *Snapshot) {
		s.Settings, s.SettingsError = f.loadSettings()
		s.useProject(f.roots, lazyProject(w.ctx, s.Settings))
		for _, file := range w.buffers {
			s.overlay(file)
		}
	})
	return f
}

func isProject(dir string) bool {
	if home, _ := os.UserHomeDir(); dir == home || dir == UnsavedDir {
		return false
	}
	for _, marker := range []string{".git", config.FileName} {
		if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
			return true
		}
	}
	count := 0
	for range source.Walk(dir) {
		if count++; count > maxLooseFiles {
			return false
		}
	}
	return true
}

// change publishes an edited copy of the snapshot. The workspace's lock must be held.
func (f *folder) change(edit func(*Snapshot)) {
	next := *f.snapshot
	next.buffers, next.memo = f.workspace.buffers, new(memo)
	edit(&next)
	f.snapshot = &next
}

func (f *folder) start() {
	f.pending.settings = true
	f.workspace.listener.Go(func(context.Context) {
		f.watcher.start()
		f.reconcile()
	})
}

// touch makes the index forget changed sources at once, and leaves the rest to the background. The lock must be held.
func (f *folder) touch(paths []string) {
	everything := slices.ContainsFunc(paths, f.watcher.isFolder)
	sources := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !mayBeIncluded(path) })
	switch {
	case everything:
		f.change(func(s *Snapshot) { s.Index = s.Index.WithDiskChanges() })
	case len(sources) > 0:
		f.change(func(s *Snapshot) { s.Index = s.Index.WithDiskChanges(sources...) })
	}
	if everything || slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(f.settingsFiles(), path) }) {
		f.reloadSettings()
	}
	f.enqueue(func(p *pending) {
		p.paths = append(p.paths, paths...)
		p.sources = p.sources || everything || len(sources) > 0
		p.everything = p.everything || everything
	})
}

// mayBeIncluded leaves out what a build or a running program writes, which would otherwise keep the index busy.
func mayBeIncluded(path string) bool {
	if slices.Contains([]string{".git", ".cudalens", "CMakeFiles"}, filepath.Base(filepath.Dir(path))) {
		return false
	}
	return source.KindOf(path) != source.Other || slices.Contains([]string{"", ".def", ".tcc", ".cuinc"}, filepath.Ext(path))
}

func (f *folder) settingsFiles() []string {
	files := []string{filepath.Join(f.root, config.FileName)}
	if user, err := os.UserConfigDir(); err == nil {
		files = append(files, filepath.Join(user, "cudalens", "settings.json"), filepath.Join(user, "cudalens", "trusted.json"))
	}
	return files
}

func (f *folder) runsDir() string { return filepath.Join(f.root, ".cudalens", "runs") }

// enqueue adds work for the background. The lock must be held.
func (f *folder) enqueue(add func(*pending)) {
	add(&f.pending)
	if !f.reconciling {
		f.reconciling = true
		f.workspace.listener.Go(func(context.Context) { f.reconcile() })
	}
}

func (f *folder) reconcile() {
	for {
		f.workspace.mu.Lock()
		work, snapshot := f.pending, f.snapshot
		f.pending = pending{}
		f.reconciling = f.ctx.Err() == nil && (len(work.paths) > 0 || work.settings || work.refined != nil)
		more := f.reconciling
		f.workspace.mu.Unlock()
		if !more {
			return
		}
		f.catchUp(work, snapshot)
	}
}

func (f *folder) catchUp(work pending, snapshot *Snapshot) {
	defer bug.Recover(nil)
	listener, project := f.workspace.listener, snapshot.Build()
	reload := work.everything || slices.ContainsFunc(work.paths, project.Affects)
	switch {
	case reload:
		project = build.Load(f.ctx, snapshot.Settings)
	case work.refined != nil && work.base == project:
		project = work.refined
	}
	replaced := project != snapshot.Build()
	if replaced && !f.install(project) {
		return
	}
	if work.settings {
		listener.SettingsChanged(snapshot)
	}
	if replaced || work.settings {
		f.watcher.follow(slices.Concat(project.Files(), f.settingsFiles(), []string{f.root, f.runsDir()}))
	}
	if reload || work.settings {
		f.refine(project)
	}
	stale := replaced || work.settings || work.sources
	if stale {
		f.scan()
	}
	if stale || slices.ContainsFunc(work.paths, func(path string) bool { return source.Within(f.runsDir(), path) }) {
		listener.Refresh()
	}
}

// install refuses a project that was read under settings that have since changed: another round is then pending.
func (f *folder) install(project *build.Project) bool {
	f.workspace.mu.Lock()
	defer f.workspace.mu.Unlock()
	if f.pending.settings || f.ctx.Err() != nil {
		return false
	}
	f.change(func(s *Snapshot) { s.useProject(f.roots, func() *build.Project { return project }) })
	return true
}

// refine lets the build's own tools say what reading their files could not, which happens only in a trusted folder.
func (f *folder) refine(project *build.Project) {
	f.restart(&f.stopRefine, func(ctx context.Context) {
		if refined := project.Refine(ctx); refined != project && ctx.Err() == nil {
			f.workspace.mu.Lock()
			defer f.workspace.mu.Unlock()
			f.enqueue(func(p *pending) { p.base, p.refined = project, refined })
		}
	})
}

var trimCache = sync.OnceFunc(func() { cache.Trim(cache.MaxSize) })

func (f *folder) scan() {
	f.workspace.mu.Lock()
	snapshot := f.snapshot
	f.workspace.mu.Unlock()
	f.restart(&f.stopScan, func(ctx context.Context) {
		report, end := func(int, int) {}, func() {}
		begin := sync.OnceFunc(func() { report, end = f.workspace.listener.Indexing(f.ctx) })
		defer func() { end() }()
		err := snapshot.Index.Scan(ctx, func(done, total int) {
			// Reading one saved file again is too brief to show.
			if total > 1 {
				begin()
				report(done, total)
			}
		})
		if err == nil {
			// A header may have learned which file's flags it takes.
			f.workspace.listener.Refresh()
			trimCache()
		}
	})
}

// restart cancels the last job of a kind and begins the next.
func (f *folder) restart(stop *context.CancelFunc, job func(context.Context)) {
	(*stop)()
	ctx, cancel := context.WithCancel(f.ctx)
	*stop = cancel
	f.workspace.listener.Go(func(context.Context) { job(ctx) })
}
