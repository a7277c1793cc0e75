package simulate

import (
	"slices"

	"cudalens/parser/index"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// MaxOtherFiles is how many files besides its own are searched for the launches of a file's kernels.
const MaxOtherFiles = 3

// addLeads notes the functions of a file that may launch a kernel, themselves or through others, and returns them.
func (w *world) addLeads(all *mentions, names ...preproc.Sym) []*sema.Entity {
	functions := all.reaching(names...)
	for _, function := range functions {
		w.leads[function.Name] = true
	}
	return functions
}

// definitionOf links a function that another file only declares to its definition in ours.
func (w *world) definitionOf(function *sema.Entity) *sema.Entity {
	if linked := w.linked[function]; linked != nil {
		return linked
	}
	definition := function.Definition()
	if !function.IsDefined() && function.File() != w.file && w.leads[function.Name] && len(function.TemplateParams()) == 0 {
		for _, ours := range w.file.Functions() {
			if ours.Name == function.Name && slices.Contains(function.Definitions(w.ctx), ours.Location()) {
				definition = ours
			}
		}
	}
	w.linked[function] = definition
	return definition
}

// otherFiles returns the sources that mention one of some functions, nearest first.
func (w *world) otherFiles(functions []*sema.Entity) []string {
	snapshot, here := w.file.Snapshot, w.file.Path
	isHeader := source.KindOf(here).IsHeader()
	var words []uint32
	for _, function := range functions {
		if function.Name != "main" && (isHeader || !function.Flags.Has(summary.Static)) {
			words = append(words, summary.WordOf(function.Name))
		}
	}
	// An editor scans in the background, and asks again when that is done.
	if len(words) == 0 || !snapshot.IsOpen(here) && snapshot.Complete(w.ctx) != nil {
		return nil
	}
	includers := map[string]bool{}
	for path := range snapshot.Including(here) {
		includers[path] = true
	}
	var paths []string
	for path, file := range snapshot.Summaries() {
		canUse := includers[path] || !isHeader && !snapshot.SeparatePrograms(here, path)
		if path != here && canUse && !source.KindOf(path).IsHeader() && slices.ContainsFunc(words, file.Mentions) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, index.NearestTo(here))
	return paths[:min(len(paths), MaxOtherFiles)]
}

// launchesElsewhere runs the host code of other files that use some of ours, and returns their launches of our kernels.
func (w *world) launchesElsewhere(ours []*sema.Entity) (launches []*Launch) {
	var names []preproc.Sym
	for _, function := range ours {
		names = append(names, preproc.Intern(function.Name))
		// Another file may launch a kernel that it only declares.
		w.leads[function.Name] = true
	}
	for _, path := range w.otherFiles(ours) {
		other, err := sema.Open(w.ctx, w.file.Snapshot, path)
		if err != nil {
			continue
		}
		for _, run := range w.launchesFrom(w.addLeads(mentionsIn(other), names...)) {
			for _, launch := range run.launches {
				if launch.Kernel.Location().Path == w.file.Path {
					launch.FromOtherFile = true
					launches = append(launches, launch)
				}
			}
		}
	}
	return launches
}
