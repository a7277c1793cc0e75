package summary

import (
	"bytes"
	"hash/crc32"
	"maps"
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
	// ComputesInclude says that a macro names one of its headers.
	ComputesInclude bool
	// Macros are all its #define directives, active or not.
	Macros []MacroWords
	// Words are the sorted hashes of every identifier.
	Words []uint32
	// HasMain says that the file is a program of its own.
	HasMain bool
}

// MacroWords is a #define as hashes of identifiers. Pastes says that its body has "##".
type MacroWords struct {
	Name   uint32
	Body   []uint32
	Pastes bool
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
func WordOf(name string) uint32 { return firstWord([]byte(name)) }

func firstWord(text []byte) uint32 {
	for word := range preproc.Words(text) {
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
	result, f := preproc.RunAlone(path, text), &File{Words: wordsOf(text)}
	for _, m := range result.Defines {
		f.Symbols = append(f.Symbols, FileSymbol{Name: preproc.Intern(m.Name), Start: int32(m.Start), End: int32(m.End), Kind: Macro, Flags: Definition})
	}
	f.addSymbols(Of(&result.Stream).Decls, "")
	f.Symbols = slices.Clone(f.Symbols)
	for d := range preproc.Directives(text) {
		switch d.Name {
		case "include", "include_next", "import":
			f.addInclude(string(d.Rest))
		case "define":
			f.Macros = append(f.Macros, MacroWords{Name: firstWord(d.Rest), Body: wordsOf(d.Rest), Pastes: bytes.Contains(d.Rest, []byte("##"))})
		}
	}
	return f
}

func wordsOf(text []byte) []uint32 {
	words := map[uint32]bool{}
	for word := range preproc.Words(text) {
		words[crc32.ChecksumIEEE(word)] = true
	}
	sorted := slices.AppendSeq(make([]uint32, 0, len(words)), maps.Keys(words))
	slices.Sort(sorted)
	return sorted
}

func (f *File) addInclude(operand string) {
	if !strings.HasPrefix(operand, `"`) && !strings.HasPrefix(operand, "<") {
		f.ComputesInclude = true
	} else if end := strings.IndexAny(operand[1:], `">`); end > 0 {
		f.Includes = append(f.Includes, preproc.Intern(operand[1:1+end]).String())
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
