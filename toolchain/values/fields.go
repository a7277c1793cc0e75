package values

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// field is a data member of a record, or of one of its bases or anonymous unions.
type field struct {
	name string
	object
	// owner is the base class that declares it, or empty.
	owner    string
	bitField bool
	err      error
}

// deviceBasePrefix starts the member that stands for a base class in device debug info.
const deviceBasePrefix = "__b_"

var declaredName = regexp.MustCompile(`^(.*?\([*&]+(?: ?@\w+| ?const)* ?)(\w+)([\[)].*)();$|^(.*?)(\w+)((?:\[\d*\])*)( : \d+)?;$`)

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
		if parts[1] != "" && !strings.HasPrefix(member.name, "__vptr") {
			found = append(found, member)
		}
	}
	return found
}

// fields lists a typed record's members, the inherited ones first.
func (r *Reader) fields(o object) []field {
	found := r.declaredFields(o, o.resolved, "", 0)
	// A virtual base is reached along each path to it.
	for i := len(found) - 1; i > 0; i-- {
		if slices.ContainsFunc(found[:i], func(other field) bool { return other.expr == found[i].expr && other.owner == found[i].owner }) {
			found = slices.Delete(found, i, i+1)
		}
	}
	for i, member := range found {
		hidden := slices.ContainsFunc(found, func(other field) bool { return other.name == member.name && other.owner != member.owner })
		if hidden && member.owner != "" {
			if !r.onGPU() {
				found[i].expr = fmt.Sprintf("((%s)%s).%s", className(member.owner), o.expr, member.name)
			}
			found[i].path = ""
		}
	}
	return found
}

// className spells a record's name for the debugger, which needs quotes for some but takes 'A' for a character.
func className(name string) string {
	if !strings.ContainsAny(name, "<(") {
		return "struct " + name
	}
	return "'" + name + "'"
}

// maxInheritance bounds the walk through base classes, since device debug info gives different classes one name.
const maxInheritance = 32

func (r *Reader) declaredFields(o object, t *cType, owner string, depth int) []field {
	var found []field
	inherit := func(from object, exprOrName, name string) {
		base, err := r.printType(exprOrName)
		if err != nil {
			found = append(found, field{name: name, err: err})
		} else if depth < maxInheritance {
			found = append(found, r.declaredFields(from, base, base.name, depth+1)...)
		}
	}
	for _, name := range t.bases {
		inherit(o, className(name), name)
	}
	for _, member := range declarations(t.body) {
		member.object, member.owner = o.member(member.name, member.declared), owner
		if strings.HasPrefix(member.name, deviceBasePrefix) {
			member.path = o.path
			inherit(member.object, member.expr, member.name)
			continue
		}
		if member.bitField && o.space != "" {
			member.object, member.err = r.copyBitField(o, member.object, member.name)
		}
		found = append(found, member)
	}
	return found
}

// copyBitField reads a member that has no address by copying its whole record.
func (r *Reader) copyBitField(whole, member object, name string) (object, error) {
	value, err := r.integer(fmt.Sprintf("($cudalens_copy = *(%s%s *)&%s).%s", r.qualifier(whole.space), className(whole.resolved.name), whole.expr, name))
	r.pinned = true
	member.expr, member.space, member.fixed = fmt.Sprintf("((typeof(%s))%dUL)", member.expr, value), "", true
	return member, err
}

func (o object) member(name, declared string) object {
	inner := object{expr: o.expr + "." + name, space: o.space, declared: declared, fixed: o.fixed}
	if target, ok := strings.CutPrefix(o.path, "*"); ok {
		inner.path = target + "->" + name
	} else if o.path != "" {
		inner.path = o.path + "." + name
	}
	return inner
}

// lookUp finds a record's member by name. What is not a data member is left to the debugger.
func (r *Reader) lookUp(o object, name string) (object, error) {
	o, err := r.typed(o)
	if err != nil {
		return o, err
	}
	if o.resolved.kind == record && (r.onGPU() || o.space != "") {
		for _, member := range slices.Backward(r.fields(o)) {
			if member.name == name {
				return member.object, member.err
			}
		}
	}
	if o.resolved.kind != record && o.space != "" {
		return o, fmt.Errorf("this %s has no member %s", o.resolved.name, name)
	}
	return o.member(name, ""), nil
}

// part follows a dotted path to a typed member of a library's type.
func (r *Reader) part(o object, path string) (object, error) {
	for name := range strings.SplitSeq(path, ".") {
		if !r.onGPU() {
			o = o.member(name, "")
			continue
		}
		var err error
		if o, err = r.lookUp(o, name); err != nil {
			return o, err
		}
	}
	o.path = ""
	return r.typed(o)
}

// partCount reads the whole number or address at a dotted path.
func (r *Reader) partCount(o object, path string) (uint64, error) {
	member, err := r.part(o, path)
	if err != nil {
		return 0, errOtherLayout
	}
	return r.count(member)
}

// descendants lists the typed members of a record and of the records inside it, depth first.
func (r *Reader) descendants(o object) []field {
	var found []field
	for _, member := range r.fields(o) {
		if member.err == nil {
			member.object, member.err = r.typed(member.object)
		}
		if member.err != nil {
			continue
		}
		member.path = ""
		if found = append(found, member); member.resolved.kind == record && !strings.Contains(member.declared, "&") {
			found = append(found, r.descendants(member.object)...)
		}
	}
	return found
}
