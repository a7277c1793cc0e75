package sema

import (
	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

// lambda is a lambda expression's closure.
type lambda struct {
	owner *Entity
	env   *Bindings
	open  int
}

func (f *File) lambdaResult(l *lambda) *Type {
	head := readLambdaHead(l.owner.decl.Source, l.open)
	if head.body == 0 || !f.descend() {
		return unknown
	}
	defer f.ascend()
	if head.result > 0 {
		if t, _ := l.owner.cursor(head.result, head.body, l.env).typeID(); !isAuto(t) {
			return t
		}
	}
	return f.returned(l.owner, l.owner.tree().At(head.body), l.env).typ.decayed()
}

// lambdaParams returns the entities of a lambda's parameters.
func (f *File) lambdaParams(l *lambda) (params []*Entity) {
	node := l.owner.nodeAt(l.open).Enclosing("lambda_expression")
	if b := f.innermostBlock(node, l.owner.treeOwner()); b != nil {
		for _, e := range b.entities {
			if e.Kind == summary.Parameter && e.decl.Start > l.open {
				params = append(params, e)
			}
		}
	}
	return params
}

// lambdaHead is where the parts of a lambda open, each zero if it is absent.
type lambdaHead struct{ templateParams, params, result, body int }

func readLambdaHead(s *syntax.Source, open int) (head lambdaHead) {
	for i := s.SkipGroup(open); ; {
		i = s.SkipAttributes(i)
		switch sym := s.At(i); {
		case sym == '{':
			head.body = i
			return head
		case sym == 0 || sym == ';' || sym == ')' || sym == '}' || sym == ',':
			return head
		case sym == '<' && head.params == 0:
			head.templateParams, i = i, max(s.SkipAngles(i), i+1)
			continue
		case sym == '(' && head.params == 0 && head.result == 0:
			head.params = i
		case sym == preproc.Arrow:
			head.result = i + 1
		}
		i = max(s.SkipName(i), s.Skip(i))
	}
}

func lambdaLocals(s *syntax.Source, open int) []*summary.Decl {
	decls, head := summary.Captures(s, open), readLambdaHead(s, open)
	if head.templateParams > 0 {
		decls = append(decls, summary.TemplateParams(s, head.templateParams)...)
	}
	if head.params > 0 {
		params, _ := summary.Params(s, head.params)
		decls = append(decls, params...)
	}
	return decls
}
