package values

import (
	"regexp"
	"strings"
)

var declaredName = regexp.MustCompile(`^(.*?\([*&]+(?: ?@\w+| ?const)* ?)(\w+)([\[)].*)();$|^(.*?)(\w+)((?:\[\d*\])*)( : \d+)?;$`)

// padding matches the last word of a bit field that has no name.
var padding = regexp.MustCompile(`^(bool|char|short|int|long|unsigned)$`)

// declarations lists the members in a body printed by ptype, with those of anonymous unions in their place.
func declarations(body string) []field {
	var found []field
	var open []int
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		inline := strings.HasPrefix(line, "}") && len(open) > 0
		switch {
		case strings.HasSuffix(line, "{"):
			open = append(open, len(found))
		case inline:
			if line != "};" {
				found = found[:open[len(open)-1]]
			}
			open = open[:len(open)-1]
		}
		parts := declaredName.FindStringSubmatch(line)
		if parts == nil || strings.HasPrefix(line, "static ") {
			continue
		}
		if parts[2] == "" {
			parts = parts[4:]
		}
		member := field{name: parts[2], bitField: parts[4] != ""}
		if !inline {
			member.declared = strings.TrimSpace(parts[1] + parts[3])
		}
		named := leadingWords.FindString(parts[1]) != parts[1] && !padding.MatchString(member.name)
		if named && !strings.HasPrefix(member.name, "__vptr") {
			found = append(found, member)
		}
	}
	return found
}

var (
	// anonymousMember matches how device debug info shows an anonymous union or struct: by a made-up type name alone.
	anonymousMember = regexp.MustCompile(`(?m)\b(__C\d+|_Z\w+Ut\d*_E);$`)
	layoutComment   = regexp.MustCompile(`/\*.*?\*/`)
)

// bodyOf returns the declarations of a record's members, with its anonymous ones spelled out.
func (r *Reader) bodyOf(o object, t *cType) string {
	if !anonymousMember.MatchString(t.body) {
		return t.body
	}
	layout, err := r.job.Console("ptype/ormt " + o.expr)
	if err != nil {
		return t.body
	}
	return parseType(strings.TrimSpace(layoutComment.ReplaceAllString(layout, ""))).body
}
