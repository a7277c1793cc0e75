package formats

import (
	"cmp"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// table is the header of some CSV or of aligned columns, as a tool printed it or as a spreadsheet saved it again.
type table struct {
	// titles are in lower case.
	titles []string
	// separator is 0 for aligned columns.
	separator rune
	quoted    bool
}

var columnGap = regexp.MustCompile(`\s{2,}`)

// headerOf reads a line as a header, with whichever separator it has.
func headerOf(text string) *table {
	t := &table{quoted: strings.HasPrefix(text, `"`)}
	if at := strings.IndexAny(text, ",;\t"); at >= 0 {
		t.separator = rune(text[at])
	}
	t.titles = t.split(strings.ToLower(text))
	return t
}

// mentions tells whether a line may be a header with a title, given in lower case. Checkers' lines are the bulk, and start with =.
func (l line) mentions(title string) bool {
	return !strings.HasPrefix(l.text, "=") && strings.Contains(strings.ToLower(l.text), title)
}

// split returns a line's cells without the empty ones at its end, with which a spreadsheet pads a row.
func (t *table) split(text string) []string {
	if t.separator == 0 {
		return columnGap.Split(text, cmp.Or(len(t.titles), -1))
	}
	cells := fields(text, t.separator)
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// fields splits one line of CSV. Quotes in source text are not always escaped.
func fields(text string, separator rune) []string {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	record, _ := reader.Read()
	return record
}

func (t *table) has(title string) bool { return slices.Contains(t.titles, title) }

func (t *table) cell(row []string, title string) string {
	if at := slices.Index(t.titles, title); at >= 0 && at < len(row) {
		return row[at]
	}
	return ""
}

// decimalMark is a comma in the locales whose spreadsheets separate cells with semicolons.
func (t *table) decimalMark() string {
	if t.separator == ';' {
		return ","
	}
	return "."
}
