package values

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"cudalens/toolchain/debugger"
)

// Assign stores the result of an expression in a value, and reads the value back.
func (r *Reader) Assign(target Value, text string) (Value, error) {
	if r.job.Debugger().IsCore() {
		return Value{}, debugger.ErrCore
	}
	if !target.Writable() {
		return Value{}, fmt.Errorf("%s cannot be changed; set a variable, a member or an element", target.Name)
	}
	tokens, err := tokenize(text)
	if err != nil {
		return Value{}, err
	}
	source, err := (&rewriter{Reader: r}).operand(tokens)
	if err != nil {
		return Value{}, err
	}
	o, err := r.typed(target.object)
	if err == nil {
		err = r.store(o, source)
	}
	if err != nil {
		return Value{}, err
	}
	return r.describe(target.Name, o, summaryDepth), nil
}

func (r *Reader) store(o object, source string) error {
	t := o.resolved
	switch {
	case t.number.class == narrow:
		return r.storeNarrow(o, source)
	case o.space != "" && (t.kind == pointer || t.kind == enumeration):
		bits, err := r.integer(source)
		if err != nil {
			return err
		}
		return r.storeBits(o, bits)
	case t.kind == record || o.space != "" && t.kind == array:
		return fmt.Errorf("a whole %s cannot be set; set its members or elements one by one", displayType(t.String()))
	}
	target, err := r.contents(o)
	if err == nil {
		_, err = r.evaluate(target + " = " + source)
	}
	return err
}

func (r *Reader) storeNarrow(o object, source string) error {
	text, err := r.evaluate("(double)" + source)
	if err != nil {
		return err
	}
	digits, _, _ := strings.Cut(text, "(")
	value, err := strconv.ParseFloat(strings.Replace(digits, "-nan", "nan", 1), 64)
	if err != nil {
		return fmt.Errorf("%s is not a number; give one such as 1.5", text)
	}
	bits, err := o.resolved.number.nearest(value)
	if err == nil && o.resolved.space == "register" {
		_, err = r.evaluate(o.expr + " = " + floatLiteral(o.resolved.number.widen(bits)))
		return err
	} else if err != nil {
		return err
	}
	return r.storeBits(o, bits)
}

func (r *Reader) storeBits(o object, bits uint64) error {
	at, err := r.addressOf(o)
	size, sizeErr := r.sizeOf(o)
	if err = cmp.Or(err, sizeErr); err == nil {
		_, err = r.WriteMemory(at, binary.LittleEndian.AppendUint64(nil, bits)[:min(size, wordSize)])
	}
	return err
}
