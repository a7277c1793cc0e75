package sema

import (
	"iter"
	"slices"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

// Instantiations returns the first few instances of a function template that its file spells out, as in "template void run<float>(float *);".
// It gives none for an overloaded name, since the parameters are not compared.
func (e *Entity) Instantiations(most int) (instances []*Bindings) {
	defer e.file.begin().end()
	if e.Kind != summary.Function || len(e.templateParams()) == 0 {
		return nil
	}
	isRival := func(d *summary.Decl) bool { return d != e.decl && d.Flags.Has(summary.Definition) }
	for _, outline := range e.file.translation.Outlines {
		if slices.ContainsFunc(outline.Named[e.decl.Name], isRival) {
			return nil
		}
	}
	source, isName := e.decl.Source, func(t preproc.Token) bool { return t.Sym.IsName() }
	for name := range instantiatedNames(source, e.decl.Name) {
		if len(instances) == most {
			break
		}
		start, end := name+2, source.SkipAngles(name+1)-1
		// The arguments are read in the template's scope, where the Block of "lib::run<Block>" could be another.
		if source.At(name-1) == preproc.Scope && slices.ContainsFunc(source.Tokens[start:end], isName) {
			continue
		}
		written := e.cursor(start, end, nil).templateArguments()
		if len(written) == len(e.templateParams()) {
			instances = append(instances, e.file.bindWritten(e, written, nil))
		}
	}
	return instances
}

// instantiatedNames yields the places where an explicit instantiation has a name with template arguments before its parameters.
func instantiatedNames(source *syntax.Source, name preproc.Sym) iter.Seq[int] {
	return func(yield func(int) bool) {
		inHead := false
		for i, token := range source.Tokens {
			switch token.Sym {
			case preproc.Template:
				startsDeclaration := source.At(i-1) == ';' || source.At(i-1) == '}' || source.At(i-1) == '{'
				inHead = startsDeclaration && source.At(i+1) != '<'
			case '(', ';':
				inHead = false
			case name:
				hasArguments := inHead && source.At(i+1) == '<' && source.At(source.SkipAngles(i+1)) == '('
				if hasArguments && !yield(i) {
					return
				}
			}
		}
	}
}
