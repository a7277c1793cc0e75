package summary

import (
	"hash/crc32"
	"slices"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/shared/source"
)

// Symbol is a declaration as the workspace-wide index knows it. Container is the enclosing scopes, joined by "::".
type Symbol struct {
	Name, Container string
	Kind            Kind
	Flags           Flags
	source.Location
}

// File is the little that is kept of every file in the workspace. It depends on nothing but the file's own text.
type File struct {
	Symbols []FileSymbol
	// Includes are the names in all #include directives, active or not.
	Includes []string
	// Words are the sorted hashes of every identifier.
	Words []uint32
	// HasMain says that the file is a program of its own.
	HasMain bool
}

// FileSymbol is a Symbol in little space.
type FileSymbol struct {
	Name, Container preproc.Sym
	Start, End      int32
	Flags           Flags
	Kind            Kind
}

// In returns the symbol in full.
func (s FileSymbol) In(path string) Symbol {
	location := source.Location{Path: path, Span: source.Span{Start: int(s.Start), End: int(s.End)}}
	return Symbol{Name: s.Name.String(), Container: s.Container.String(), Kind: s.Kind, Flags: s.Flags, Location: location}
}

// WordOf returns the hash of the first identifier in a name, such as "Buffer" in "~Buffer".
func WordOf(name string) uint32 {
	for word := range preproc.Words([]byte(name)) {
		return crc32.ChecksumIEEE(word)
	}
	return 0
}

// Mentions reports whether the file may contain the identifier with a hash.
func (f *File) Mentions(word uint32) bool {
	_, found := slices.BinarySearch(f.Words, word)
	return found
}

// Summarize reads a file without its headers.
func Summarize(path string, text []byte) *File {
	result, f := preproc.RunAlone(path, text), &File{}
	for _, m := range result.Defines {
		f.Symbols = append(f.Symbols, FileSymbol{Name: preproc.Intern(m.Name), Start: int32(m.Start), End: int32(m.End), Kind: Macro, Flags: Definition})
	}
	f.addSymbols(Of(&result.Stream).Decls, "")
	f.Symbols = slices.Clone(f.Symbols)
	words := map[uint32]bool{}
	for word, end := range preproc.Words(text) {
		words[crc32.ChecksumIEEE(word)] = true
		if string(word) == "include" {
			f.addInclude(text[end:])
		}
	}
	f.Words = make([]uint32, 0, len(words))
	for word := range words {
		f.Words = append(f.Words, word)
	}
	slices.Sort(f.Words)
	return f
}

func (f *File) addInclude(rest []byte) {
	const longestName = 256
	line := strings.TrimLeft(string(rest[:min(len(rest), longestName)]), " \t")
	if line == "" || line[0] != '"' && line[0] != '<' {
		return
	}
	if end := strings.IndexAny(line[1:], "\">\n"); end > 0 {
		f.Includes = append(f.Includes, preproc.Intern(line[1:1+end]).String())
	}
}

func (f *File) addSymbols(decls []*Decl, container string) {
	join := func(outer, inner string) string { return strings.Trim(outer+"::"+inner, ":") }
	for _, d := range decls {
		owner := container
		if d.Qualified() {
			owner = join(container, d.Qualifier())
		}
		if d.Name != 0 && d.Kind < Using {
			symbol := FileSymbol{Name: d.Name, Kind: d.Kind, Flags: d.Flags}
			if owner != "" {
				symbol.Container = preproc.Intern(owner)
			}
			at := d.NameLocation()
			symbol.Start, symbol.End = int32(at.Start), int32(at.End)
			f.Symbols = append(f.Symbols, symbol)
			f.HasMain = f.HasMain || d.Kind == Function && owner == "" && d.Name.String() == "main"
		}
		if members := d.Members(); d.Transparent() {
			f.addSymbols(members, owner)
		} else if len(members) > 0 {
			f.addSymbols(members, join(owner, d.Name.String()))
		}
	}
}

// Qualifier spells the scopes written before the name, without template arguments.
func (d *Decl) Qualifier() string {
	var parts []string
	for i := int(d.QualifierAt); i < int(d.NameAt); i++ {
		if sym := d.Source.At(i); sym.IsName() {
			parts = append(parts, sym.String())
		} else if sym == '<' {
			i = max(i, d.Source.SkipAngles(i)-1)
		}
	}
	return strings.Join(parts, "::")
}

// NameLocation is the place of the name's last part.
func (d *Decl) NameLocation() source.Location {
	at := min(int(d.NameAt), len(d.Source.Tokens)-1)
	_, end := d.Source.SimpleName(at)
	return d.Source.Location(at, end)
}
