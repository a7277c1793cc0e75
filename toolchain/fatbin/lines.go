package fatbin

import (
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"io"
	"path/filepath"
)

// symbolShift puts a function's symbol number above any address inside it. Every function's rows start at address 0,
// so relocating them this way lets each row name its function.
const symbolShift = 40

// readLines gives each function its line rows, and returns the sources that have any.
func (c cubin) readLines() ([]Source, error) {
	table := c.data(".debug_line")
	if len(table) < 8 {
		return nil, nil
	}
	for _, r := range c.relocations(".debug_line") {
		if r.offset <= uint64(len(table)-8) && c.functions[r.symbol] != nil {
			binary.LittleEndian.PutUint64(table[r.offset:], uint64(r.symbol)<<symbolShift)
		}
	}
	data, err := dwarf.New(standInAbbreviations, nil, nil, standInUnits(table), table, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	var sources []Source
	for units := data.Reader(); ; {
		unit, err := units.Next()
		if unit == nil {
			return sources, err
		}
		rows, err := data.LineReader(unit)
		if err != nil || rows == nil {
			return nil, err
		}
		named, err := c.readRows(rows)
		if err != nil {
			return nil, err
		}
		sources = append(sources, named...)
	}
}

func (c cubin) readRows(rows *dwarf.LineReader) ([]Source, error) {
	var sources []Source
	paths := map[*dwarf.LineFile]string{}
	for row := new(dwarf.LineEntry); ; {
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return sources, nil
		} else if err != nil {
			return nil, err
		}
		function := c.functions[uint32(row.Address>>symbolShift)]
		if function == nil || row.File == nil || row.EndSequence {
			continue
		}
		path, seen := paths[row.File]
		if !seen {
			path = filepath.Clean(row.File.Name)
			paths[row.File] = path
			sources = append(sources, Source{Path: path, Size: int64(row.File.Length), Modified: int64(row.File.Mtime)})
		}
		function.addLine(path, row.Line)
	}
}

// standInAbbreviations declares a compile unit whose only attribute is a four-byte line table offset.
var standInAbbreviations = []byte{1, byte(dwarf.TagCompileUnit), 0, byte(dwarf.AttrStmtList), 0x06, 0, 0, 0}

// standInUnits makes a compile unit for each line program: a -lineinfo build has none, and the library needs them.
func standInUnits(table []byte) []byte {
	var info []byte
	for offset := 0; len(table)-offset >= 4; {
		length := int(word(table[offset:], 0))
		if length > 0 {
			info = append(info, 12, 0, 0, 0, 2, 0, 0, 0, 0, 0, 8, 1)
			info = binary.LittleEndian.AppendUint32(info, uint32(offset))
		}
		offset += 4 + length
	}
	return info
}
