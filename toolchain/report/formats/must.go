package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/finding"
)

const mustName = "must"

type mustCall struct {
	Number int    `json:"no"`
	Call   string `json:"call"`
	Rank   int    `json:"rank"`
	Ranks  []int  `json:"ranks"`
	Stack  []struct {
		Function string `json:"function"`
		File     string `json:"file"`
		Line     int    `json:"line"`
	} `json:"stacktrace"`

	frames []Frame
}

type mustMessage struct {
	Type       string     `json:"type"`
	Text       string     `json:"text"`
	From       mustCall   `json:"from"`
	References []mustCall `json:"references"`
}

var (
	mustSeverities = map[string]finding.Severity{"Warning": finding.Warning, "Information": finding.Information}
	// mustAsides matches the sentences about MUST's manual and its graph files.
	mustAsides = regexp.MustCompile(` \(consult the MUST manual[^)]*\)| A graphical representation.*?(involved Datatypes[^.]*\.|in the MUST manual\.)| The application still runs.*`)
)

func (r *Report) addMust(m mustMessage) {
	text := mustAsides.ReplaceAllString(strings.Join(strings.Fields(m.Text), " "), "")
	p := Problem{Code: MPIError, Severity: finding.Error, Title: text, Stack: m.From.frames, Rank: NoRank}
	if severity, milder := mustSeverities[m.Type]; milder {
		p.Severity = severity
	}
	ranks := m.From.Ranks
	for _, reference := range m.References {
		p.Others = append(p.Others, Stack{fmt.Sprintf("reference %d: %s on rank %d", reference.Number, reference.Call, reference.Rank), reference.frames})
		// A deadlock has no place of its own, only the calls that wait.
		if len(m.From.Ranks) == 0 {
			ranks = append(ranks, reference.Rank)
		}
	}
	if len(m.From.Ranks) == 0 && len(m.References) > 0 {
		p.Stack = slices.Clone(m.References[0].frames)
	} else if m.From.Call != "" {
		p.Title = m.From.Call + ": " + text
	}
	if len(ranks) > 0 {
		p.Rank = ranks[0]
	}
	if kept := r.Add(p); kept != nil {
		for _, rank := range ranks {
			kept.Ranks = withRank(kept.Ranks, rank)
		}
	}
}

func (r *Report) readMustJSON(text *bufio.Reader) error {
	r.MadeBy(mustName)
	input, fetched := &io.LimitedReader{R: text, N: maxElement}, new(lineCount)
	decoder := json.NewDecoder(io.TeeReader(input, fetched))
	// line is that of the next value.
	line := func() int {
		ahead, _ := io.ReadAll(decoder.Buffered())
		return 1 + int(*fetched) - bytes.Count(bytes.TrimLeft(ahead, ", \t\r\n"), []byte("\n"))
	}
	var err error
	// The opening brace, the key and the opening bracket.
	for range 3 {
		_, err = decoder.Token()
	}
	for err == nil && decoder.More() && len(r.Damage) < maxStacks {
		input.N = maxElement
		var m mustMessage
		err = decoder.Decode(&m)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = nil
			r.damaged(line(), fmt.Sprintf("in the message before this, %s cannot be a JSON %s", mismatch.Field, mismatch.Value))
		} else if err == nil {
			m.From.readStack()
			for i := range m.References {
				m.References[i].readStack()
			}
			r.addMust(m)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		r.damaged(line(), "in this message, "+err.Error()+", so the rest is not read")
		return nil
	} else if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return r.endedBy(err)
}

func (c *mustCall) readStack() {
	for _, frame := range c.Stack {
		c.frames = append(c.frames, frameAt(frame.Function, frame.File, frame.Line))
	}
}

var (
	mustRow   = regexp.MustCompile(`(?s)<td class=([ewi])\w1[^>]*>(.*?)</td>.*?"shortmsg">(.*?)</div>(.*)`)
	mustSite  = regexp.MustCompile(`(?:reference (\d+) rank (\d+): )?<b>(MPI_\w+)</b>|#\d+  ([^<]*?)@([^<@]+):(\d+)`)
	mustRanks = regexp.MustCompile(`(\d+)(?:-(\d+))?`)
	htmlTag   = regexp.MustCompile(`<[^>]*>`)
)

// readMustHTML reads MUST's default report, a table with one row and one hidden row for each message.
func (r *Report) readMustHTML(text *bufio.Reader) error {
	r.MadeBy(mustName)
	var row strings.Builder
	finished := false
	err := eachLine(text, func(l line) {
		finished = finished || strings.HasPrefix(l.text, "</body>") || strings.Contains(l.text, "MUST has completed")
		if strings.HasPrefix(l.text, "<tr onclick=") {
			row.Reset()
		}
		if row.Len() < maxElement {
			row.WriteString(l.text)
		}
		if strings.HasSuffix(l.text, "</table></td></tr>") {
			r.readMustRow(row.String())
			row.Reset()
		}
	})
	r.CutShort = r.CutShort || !finished
	return r.endedBy(err)
}

func (r *Report) readMustRow(row string) {
	cells := mustRow.FindStringSubmatch(row)
	if cells == nil {
		return
	}
	m := mustMessage{Type: map[string]string{"w": "Warning", "i": "Information"}[cells[1]], Text: html.UnescapeString(htmlTag.ReplaceAllString(cells[3], " "))}
	// A rank may be followed by its thread, as in 3(1).
	ranks, _, _ := strings.Cut(cells[2], "(")
	for _, span := range mustRanks.FindAllStringSubmatch(ranks, maxRanks) {
		for rank := integer(span[1]); rank <= max(integer(span[1]), integer(span[2])) && len(m.From.Ranks) < maxRanks; rank++ {
			m.From.Ranks = append(m.From.Ranks, rank)
		}
	}
	call := &m.From
	for _, site := range mustSite.FindAllStringSubmatch(cells[4], maxFrames*maxStacks) {
		if site[1] != "" {
			m.References = append(m.References, mustCall{Number: integer(site[1]), Rank: integer(site[2])})
			call = &m.References[len(m.References)-1]
		}
		if site[3] != "" {
			call.Call = site[3]
		} else {
			call.frames = append(call.frames, frameAt(html.UnescapeString(site[4]), html.UnescapeString(site[5]), integer(site[6])))
		}
	}
	r.addMust(m)
}
