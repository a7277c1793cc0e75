package sema

import (
	"bytes"

	"cudalens/parser/preproc"
	"cudalens/parser/syntax"
)

// caret is a position between tokens, before any name that is being typed there.
type caret struct {
	source *syntax.Source
	// next is the token after the position.
	next int
	at   place
	// unread says that source has the text as written, because the parser did not see this part.
	unread bool
}

// placeOf returns the place of a token near the caret. Unread tokens all share the caret's own.
func (c caret) placeOf(token int) place {
	if !c.unread {
		c.at.pos = token
	}
	return c.at
}

// declaredAtCaret returns the entity whose name is a token near a caret, or nil.
func (f *File) declaredAtCaret(c caret, token int) *Entity {
	if c.unread || c.at.owner == nil {
		return nil
	}
	return f.declaredAt(c.placeOf(token))
}

func (f *File) caretAt(offset int) (caret, bool) {
	w := f.written(f.Path)
	if w == nil {
		return caret{}, false
	}
	offset = max(0, min(offset, len(f.Text)))
	for offset > 0 && preproc.IsWordByte(f.Text[offset-1]) {
		offset--
	}
	c := caret{source: f.own.Source, at: f.placeIn(w, offset)}
	end := len(bytes.TrimRight(f.Text[:offset], " \t\r\n"))
	if previous := w.firstFrom(end) - 1; previous >= 0 && w.token(previous).End() == end {
		c.next = int(w.kept[w.firstFrom(w.token(previous).Pos())]) + 1
		if owner := f.placeAt(f.own, c.next-1); isAccess(c.source.At(c.next-1)) || c.at.owner == nil && c.source.At(c.next-1) != ';' && c.source.At(c.next-1) != '}' {
			c.at = owner
		}
		return c, true
	}
	return f.unreadCaret(w, offset), true
}

func (f *File) unreadCaret(w *writtenText, offset int) caret {
	return caret{source: w.tokens(), next: w.rawFrom(offset), at: f.placeIn(w, offset), unread: true}
}

// watchAccess reads what stands before the ".", "->" or "::" at a caret. The operator is zero when there is none.
func (f *File) watchAccess(c caret) (operator preproc.Sym, w *watch) {
	token := c.next - 1
	if c.source.At(token) == preproc.Template {
		token--
	}
	if !isAccess(c.source.At(token)) {
		return 0, &watch{}
	}
	return c.source.At(token), f.watchToken(c.source, c.at, token, c.unread)
}
