package simulate

import (
	"slices"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

// A class can run code where no call is written. That code is not followed, so it matters whether it may order memory.

// hidesBarrier reports whether making or ending an object may wait for other threads, as a guard does at the end of its scope.
func (w *world) hidesBarrier(t *sema.Type) bool {
	for t.Kind == sema.Array {
		t = t.Elem
	}
	return t.Kind == sema.ClassType && w.classHidesBarrier(t.Entity)
}

func (w *world) classHidesBarrier(class *sema.Entity) bool {
	hides, known := w.waiting[class]
	if known || class == nil || w.isLibrary(class) {
		return hides
	}
	// Broken code can make a class its own member.
	w.waiting[class] = false
	hides = slices.ContainsFunc(class.Bases(), w.classHidesBarrier) || slices.ContainsFunc(class.Members(), func(member *sema.Entity) bool {
		if member.Kind == summary.Field {
			return w.hidesBarrier(member.Type())
		}
		return (member.Kind == summary.Constructor || strings.HasPrefix(member.Name, "~")) && w.bodyOrdersMemory(member)
	})
	w.waiting[class] = hides
	return hides
}

// hidesAtomic reports whether an operator such as "+=" on some type is more than a plain store, as it is on cuda::atomic.
func (w *world) hidesAtomic(s *shape, operator string) bool {
	if s.class != recordClass || s.Entity == nil {
		return false
	}
	if w.isLibrary(s.Entity) {
		return strings.Contains(s.Entity.Name, "atomic")
	}
	return slices.ContainsFunc(s.Entity.Members(), func(member *sema.Entity) bool {
		return strings.ReplaceAll(member.Name, " ", "") == "operator"+operator && w.bodyOrdersMemory(member)
	})
}

func (w *world) bodyOrdersMemory(function *sema.Entity) bool {
	return slices.ContainsFunc(bodyTokens(function), func(t preproc.Token) bool { return w.mayOrderMemory(t.Sym.String()) })
}
