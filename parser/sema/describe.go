package sema

import (
	"cudalens/parser/preproc"
	"cudalens/parser/summary"
)

// Signature spells the declaration without a body.
func (e *Entity) Signature() string {
	d := e.decl
	switch {
	case e.Macro != nil:
		return e.Macro.Definition()
	case d == nil:
		return e.symbol.signature
	case e.Kind == summary.Namespace:
		return "namespace " + e.Name
	}
	start, end, prefix := d.Start, signatureEnd(d), ""
	if e.Kind.IsObject() || e.Kind == summary.Alias {
		// Of "int a, b" only "int b" is shown.
		first, own := specifiersEnd(d), declaratorStart(d)
		if first < own && d.Source.At(own-1) == ',' {
			start, prefix = own, spell(d, d.Start, first)+" "
		}
	}
	return prefix + spell(d, start, end)
}

func signatureEnd(d *summary.Decl) int {
	const longestInitializer = 40
	s, end := d.Source, d.End
	switch {
	case d.Kind.IsFunction() && d.OpenAt > 0:
		for end = int(d.OpenAt); end < d.End && (d.BodyAt == 0 || end < int(d.BodyAt)) && s.At(end) != ':' && s.At(end) != ';'; {
			end = s.Skip(end)
		}
	case d.BodyAt > 0:
		end = int(d.BodyAt)
	case d.InitEnd-d.OpenAt > longestInitializer && d.Kind != summary.Alias:
		end = int(d.OpenAt)
	case d.InitEnd > 0:
		end = int(d.InitEnd)
	case d.NameEnd > d.NameAt:
		for end = int(d.NameEnd); end < d.End && s.At(end) != ',' && s.At(end) != ';'; {
			end = s.Skip(end)
		}
	}
	return min(end, d.End)
}

// spell leaves out compiler attributes and shortens the bodies of classes.
func spell(d *summary.Decl, start, end int) string {
	const longest = 400
	var tokens []preproc.Token
	for i := start; i < end && len(tokens) < longest; {
		switch sym := d.Source.At(i); {
		case (sym == preproc.Attribute || sym == '[') && d.Source.SkipAttributes(i) > i:
			i = d.Source.SkipAttributes(i)
		case sym == '{' && i < int(d.NameAt):
			i = d.Source.SkipGroup(i)
			tokens = append(tokens, preproc.Token{Sym: '{'}, preproc.Token{Sym: preproc.Ellipsis}, preproc.Token{Sym: '}'})
		default:
			tokens = append(tokens, d.Source.Tokens[i])
			i++
		}
	}
	return preproc.Spell(tokens)
}
