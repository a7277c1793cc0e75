package sema

import (
	"slices"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
)

// isGuide reports whether a declaration is a deduction guide, which is listed as a constructor outside any class.
func (e *Entity) isGuide() bool {
	return e.Kind == summary.Constructor && e.decl != nil && e.decl.Parent == nil && !e.decl.Qualified()
}

// deduceClass works out a class template's arguments from an initializer's, as if its guides and constructors were overloads.
func (f *File) deduceClass(template *Type, args []operand) *Type {
	class := template.Entity
	if class.Kind != summary.Class {
		return unknown
	}
	if len(args) == 1 {
		for ancestor := range f.ancestors(args[0].typ) {
			if ancestor.Kind == ClassType && ancestor.Entity == class {
				return ancestor.plain().guessedIf(args[0].typ.guessed)
			}
		}
	}
	all := f.rank(operand{refs: f.guides(class, template.env, len(args))}, args)
	if len(all) == 0 || all[0].cost >= impossible {
		return f.classType(class, nil, template.env).guessedIf(true)
	}
	t := f.guidedType(class, all[0])
	differs := func(rival candidate) bool {
		return !f.guidedType(class, rival).Equal(t) && rival.isGuide() == all[0].isGuide()
	}
	mayCopy := len(args) == 1 && args[0].typ.isOpaque()
	return t.guessedIf(mayCopy || all[0].doubtful || all[0].mayFail || slices.ContainsFunc(f.rivals(all)[1:], differs))
}

// guides returns the written guides, which thus win a tie, and then those implied by the constructors or an aggregate's fields.
func (f *File) guides(class *Entity, outer *Bindings, arguments int) (guides []ref) {
	for _, d := range f.declarationsOf(class.decl.Name).bySpace[f.canonical(class.decl.Space)] {
		if guide := f.entity(d); guide.isGuide() {
			guides = append(guides, ref{Entity: guide})
		}
	}
	imply := func(model *Entity, params, ownTemplateParams []*Entity) {
		guide := *model
		guide.Kind, guide.Flags, guide.outer = summary.Constructor, model.Flags|summary.Template, class
		guide.facts = &facts{params: params, templateParams: slices.Concat(class.templateParams(), ownTemplateParams), implied: true}
		guide.facts.paramBlock = newBlock(params, nil)
		guides = append(guides, ref{Entity: &guide, env: outer})
	}
	constructors := class.memberIndex().constructors
	for _, d := range constructors {
		if constructor := f.entity(d); d.Kind == summary.Constructor {
			imply(constructor, constructor.params(), constructor.templateParams())
		}
	}
	if len(constructors) == 0 {
		var fields []*Entity
		for _, field := range f.fields(f.selfType(class, outer)) {
			fields = append(fields, field.Entity)
		}
		imply(class, fields[:min(len(fields), arguments)], nil)
	}
	return guides
}

func (f *File) guidedType(class *Entity, guide candidate) *Type {
	if !guide.known().implied {
		s := guide.decl.Source
		arrow := s.SkipGroup(int(guide.decl.OpenAt))
		if s.At(arrow) != preproc.Arrow {
			return unknown
		}
		t, _ := guide.cursor(arrow+1, guide.decl.End, guide.bound).typeID()
		return t
	}
	var args []*Type
	for _, arg := range guide.bound.args[:len(class.templateParams())] {
		if arg.Kind == packArg {
			args = append(args, arg.args...)
		} else {
			args = append(args, arg)
		}
	}
	return f.classType(class, args, guide.env)
}

// deduceVariable is deduceClass for a declaration. Braces prefer an initializer_list: "vector v{1, 2}" holds two ints.
func (f *File) deduceVariable(e *Entity, template *Type, env *Bindings) *Type {
	args, open := e.initializers(env, false), int(e.decl.OpenAt)
	s := e.decl.Source
	if s.At(open) == ':' && len(args) == 1 {
		args = []operand{f.rangeElement(args[0], place{owner: e, pos: open, env: env})}
	}
	braced := s.At(open) == '{' || s.At(open) == '=' && s.At(open+1) == '{'
	if !braced || len(args) == 0 || args[0].typ.Entity == template.Entity || template.Entity.Kind != summary.Class {
		return f.deduceClass(template, args)
	}
	for _, guide := range f.guides(template.Entity, template.env, 0) {
		if len(guide.params()) == 0 {
			continue
		}
		if list := f.typeOf(guide.params()[0], nil).Unref(); list.Kind == ClassType && list.Entity.Name == "initializer_list" {
			return f.deduceClass(template, []operand{valueOf(f.classType(list.Entity, []*Type{args[0].typ.decayed()}, nil))})
		}
	}
	return f.deduceClass(template, args)
}
