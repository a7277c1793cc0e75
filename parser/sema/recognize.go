package sema

import (
	"context"
	"slices"
	"strings"

	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// mayMatch reports whether a use that did not resolve to the target could still mean it.
func (s *search) mayMatch(ctx context.Context, use Use) bool {
	if use.Entity != nil {
		isMember := s.target.Kind == summary.Field || s.target.Kind == summary.Method
		return isMember && use.member && use.guessed || slices.ContainsFunc(use.Others, func(other *Entity) bool { return s.matches(ctx, other) })
	}
	switch target := s.target; {
	case target.isLocal() && !s.linked && (target.decl == nil || target.decl.Parent == nil) || target.Kind == summary.Macro:
		return !use.member
	case target.Kind == summary.Field || target.Kind == summary.Method:
		// Even a bare name may come from a base, or go into a macro, that is not understood.
		return true
	}
	return !use.member || s.target.QualifiedName() != s.target.Name
}

func (s *search) matches(ctx context.Context, e *Entity) bool {
	verdict, known := s.verdicts[e]
	if !known {
		verdict = s.judge(ctx, e)
		s.verdicts[e] = verdict
	}
	return verdict
}

func (s *search) judge(ctx context.Context, e *Entity) bool {
	target := s.target
	if target.Kind == summary.Class && (e.Kind == summary.Constructor || strings.HasPrefix(e.Name, "~")) {
		if e = e.Parent(); e == nil {
			return false
		}
	}
	if e.file == target.file && target.Same(e) || slices.ContainsFunc(e.Redeclarations(), func(d *Entity) bool { return s.places[d.Location()] && d.Name == target.Name }) {
		return true
	}
	if !s.linked || e.linkedKind() != target.linkedKind() || e.QualifiedName() != target.QualifiedName() {
		return false
	}
	if e.Kind == summary.Namespace {
		return true
	}
	// Within one File, only a declaration in a block is not among the redeclarations.
	if e.file == target.file && !e.isLinkedLocal() && !target.isLinkedLocal() {
		return false
	}
	if e.Flags.Has(summary.Static) || e.Kind.IsFunction() && !slices.EqualFunc(e.parameterTypes(), target.parameterTypes(), sameShape) {
		return false
	}
	// Separate declarations are one thing when they lead to the same definition.
	ours := target.Definitions(ctx)
	return slices.ContainsFunc(e.Definitions(ctx), func(at source.Location) bool { return slices.Contains(ours, at) })
}

// isLinkedLocal reports whether a declaration in a block stands for a function or variable outside it.
func (e *Entity) isLinkedLocal() bool {
	return e.isLocal() && (e.Kind == summary.Function || e.Kind == summary.Local && e.Flags.Has(summary.Extern) && !e.Flags.Has(summary.Shared))
}

func (e *Entity) linkedKind() summary.Kind {
	if e.Kind == summary.Local && e.isLinkedLocal() {
		return summary.Variable
	}
	return e.Kind
}
