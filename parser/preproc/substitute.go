package preproc

import (
	"slices"
	"strconv"
)

// substitute appends a macro's body with its parameters replaced, stringified and pasted.
func (r *reader) substitute(out, body []Token, c *invocation) []Token {
	place := c.name.bits&positionMask | expandedBit
	// left is where the left operand of a pending ## starts in out, or -1.
	left, pasting := len(out), false
	for i := 0; i < len(body) && len(out) <= MaxExpansion; i++ {
		t, start := body[i], len(out)
		param := slices.Index(c.body.params, t.Sym)
		switch {
		case t.Sym == Paste:
			pasting = true
			continue
		case t.Sym == '#' && i+1 < len(body) && slices.Contains(c.body.params, body[i+1].Sym):
			i++
			out = append(out, Token{stringify(c.argument(slices.Index(c.body.params, body[i].Sym))), place})
		case t.Sym == vaOpt && c.body.variadic:
			end := closingParen(body, i+1)
			if len(r.expandedArgument(c, len(c.body.params)-1)) > 0 && i+2 < end {
				out = r.substitute(out, body[i+2:end], c)
			}
			i = end
		case param < 0:
			out = append(out, Token{t.Sym, place})
		case pasting || i+1 < len(body) && body[i+1].Sym == Paste:
			out = append(out, c.argument(param)...)
		default:
			out = append(out, r.expandedArgument(c, param)...)
		}
		if start < len(out) {
			out[start].bits = out[start].bits&^spacedBit | t.bits&spacedBit
		}
		switch {
		case !pasting:
			left = start
		case left == start:
		case out[start-1].Sym == ',':
			if start == len(out) && c.body.variadic && param == len(c.body.params)-1 {
				out = out[:start-1]
			}
			left = min(start, len(out))
		case start < len(out):
			out = paste(out, start, place)
		}
		pasting = false
	}
	return out
}

func (r *reader) expandedArgument(c *invocation, i int) []Token {
	written := c.argument(i)
	if !slices.ContainsFunc(written, func(t Token) bool { return t.Sym.IsWord() && r.lookup(t.Sym).On(Both) != nil }) {
		return written
	}
	if c.expanded == nil {
		c.expanded = make([][]Token, len(c.body.params))
	}
	if c.expanded[i] == nil {
		c.expanded[i] = r.expandAll(r.buffer(), written)
	}
	return c.expanded[i]
}

// longestMade bounds a token that # or ## makes, which could otherwise double at each level.
const longestMade = 1 << 14

func stringify(tokens []Token) Sym {
	length := 0
	for _, t := range tokens {
		length += len(t.Sym.String()) + 1
	}
	if length > longestMade {
		return emptyString
	}
	return literal(strconv.Quote(Spell(tokens)))
}

// paste joins out[at-1] and out[at] if they make one token.
func paste(out []Token, at int, place uint32) []Token {
	l := lexer{text: []byte(out[at-1].Sym.String() + out[at].Sym.String())}
	if len(l.text) > longestMade {
		return out
	}
	joined := l.next()
	if joined.Sym == 0 || l.at < len(l.text) {
		return out
	}
	out[at-1] = Token{joined.Sym, place | out[at-1].bits&spacedBit}
	return slices.Delete(out, at, at+1)
}

func closingParen(tokens []Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		switch tokens[i].Sym {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return len(tokens)
}
