package cmake

import (
	"regexp"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/nvcc"
)

const maxNesting = 200

type quoting int

const (
	unquoted quoting = iota
	quoted
	bracketed
)

// argument spans what is inside any quotes or brackets.
type argument struct {
	source.Span
	quoting quoting
}

// command is one call. One that opens a block holds its body, and an if also its further branches.
type command struct {
	name     string
	document *nvcc.Document
	source.Span
	args []argument
	body []*command
	next *command
}

// written returns the arguments as they stand in the file.
func (c *command) written() string {
	text := c.document.Text[c.Start : c.End-1]
	return strings.Join(strings.Fields(text[strings.IndexByte(text, '(')+1:]), " ")
}

var (
	commandStart = regexp.MustCompile(`^([A-Za-z_]\w*)[ \t]*\(`)
	bracketOpen  = regexp.MustCompile(`^\[=*\[`)
	blockNames   = map[string]bool{"if": true, "foreach": true, "while": true, "function": true, "macro": true, "block": true}
)

type parser struct {
	document *nvcc.Document
	at       int
	broken   bool
}

// parse returns a file's commands, and whether all of it is well formed.
func parse(document *nvcc.Document) ([]*command, bool) {
	p := &parser{document: document}
	body, stray := p.block(0)
	return body, !p.broken && stray == nil
}

// block reads commands up to the one that ends or divides the enclosing block, which it also returns.
func (p *parser) block(depth int) (body []*command, closer *command) {
	p.broken = p.broken || depth > maxNesting
	for c := p.command(); c != nil; c = p.command() {
		if name, ends := strings.CutPrefix(c.name, "end"); ends && blockNames[name] || c.name == "else" || c.name == "elseif" {
			return body, c
		}
		body = append(body, c)
		for branch := c; blockNames[c.name]; branch = branch.next {
			branch.body, closer = p.block(depth + 1)
			if closer == nil || c.name != "if" || !strings.HasPrefix(closer.name, "else") {
				p.broken = p.broken || closer == nil || closer.name != "end"+c.name
				break
			}
			branch.next = closer
		}
	}
	return body, nil
}

func (p *parser) command() *command {
	text := p.document.Text
	if p.skipBlank(); p.broken || p.at >= len(text) {
		return nil
	}
	match := commandStart.FindStringSubmatch(text[p.at:min(len(text), p.at+256)])
	if p.broken = match == nil; p.broken {
		return nil
	}
	c := &command{name: strings.ToLower(match[1]), document: p.document, Span: source.Span{Start: p.at}}
	p.at += len(match[0])
	for depth := 1; ; {
		if p.skipBlank(); p.at >= len(text) {
			p.broken = true
			return nil
		}
		switch text[p.at] {
		case '(':
			depth++
		case ')':
			depth--
		default:
			c.args = append(c.args, p.argument())
			continue
		}
		if p.at++; depth == 0 {
			c.End = p.at
			return c
		}
		c.args = append(c.args, argument{Span: source.Span{Start: p.at - 1, End: p.at}})
	}
}

func (p *parser) argument() argument {
	if span, ok := p.bracket(); ok {
		return argument{span, bracketed}
	}
	text, start := p.document.Text, p.at
	inQuotes := false
	for ; p.at < len(text) && (inQuotes || strings.IndexByte(" \t\r\n()#", text[p.at]) < 0); p.at++ {
		switch text[p.at] {
		case '\\':
			p.at++
		case '"':
			if inQuotes = !inQuotes; !inQuotes && text[start] == '"' {
				p.at++
				return argument{source.Span{Start: start + 1, End: p.at - 1}, quoted}
			}
		}
	}
	p.at = min(p.at, len(text))
	return argument{Span: source.Span{Start: start, End: p.at}}
}

func (p *parser) bracket() (source.Span, bool) {
	text := p.document.Text
	if p.at >= len(text) || text[p.at] != '[' {
		return source.Span{}, false
	}
	open := bracketOpen.FindString(text[p.at:min(len(text), p.at+64)])
	if open == "" {
		return source.Span{}, false
	}
	start := p.at + len(open)
	inside, _, _ := strings.Cut(text[start:], strings.ReplaceAll(open, "[", "]"))
	p.at = min(len(text), start+len(inside)+len(open))
	return source.Span{Start: start, End: start + len(inside)}, true
}

func (p *parser) skipBlank() {
	for text := p.document.Text; p.at < len(text) && strings.IndexByte(" \t\r\n#", text[p.at]) >= 0; {
		if p.at++; text[p.at-1] == '#' {
			if _, ok := p.bracket(); !ok {
				comment, _, _ := strings.Cut(text[p.at:], "\n")
				p.at += len(comment)
			}
		}
	}
}
