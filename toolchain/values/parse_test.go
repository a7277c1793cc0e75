package values

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func (t *cType) outline() string {
	text := [...]string{"opaque", "number", "enum", "record", "pointer", "reference", "array"}[t.kind]
	if t.space != "" {
		text += "@" + t.space
	}
	if t.elem != nil {
		return text + " " + t.elem.outline()
	}
	return fmt.Sprint(text, " ", t.name, t.bases)
}

var printedTypes = map[string]string{
	"const @generic float * @parameter": "pointer@parameter number@generic float[]",
	"@shared float (*)[8][8]":           "pointer array@shared array@shared number@shared float[]",
	"float * @global[2]":                "array@global pointer@global number float[]",
	"char * const *[3]":                 "array pointer pointer number char[]",
	"int (*[3])(void)":                  "array pointer opaque function[]",
	"int (&)[3]":                        "reference array number int[]",
	"(anonymous namespace)::Cell &&":    "reference opaque (anonymous namespace)::Cell[]",
	"std::function<int (char *)> *":     "pointer opaque std::function<int (char *)>[]",

	"type = enum class Phase : int {load, mix}\n":                           "enum Phase[int]",
	"type = class A<B<1> > : public C<1, 2>, private virtual D {\n} *\n":    "pointer record A<B<1> >[C<1, 2> D]",
	"type = @local struct {\n    struct {\n        int a;\n    } b;\n} [2]": "array@local record@local []",
}

func TestParseType(t *testing.T) {
	for text, want := range printedTypes {
		if got := parseType(text).outline(); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

const printedBody = `
  public:
    static int made;
    unsigned int kind : 3;
    int : 2;
    union {
        int whole;
        struct {
            float hidden;
        } inner;
    };
    int (*callback)(int, char);
    @generic float (* @local rows)[4];
    std::pair<int, int> pairs[2][3];
`

func TestDeclarations(t *testing.T) {
	var got []string
	for _, member := range declarations(printedBody) {
		got = append(got, fmt.Sprint(member.name, ":", member.declared, ":", member.bitField))
	}
	want := "kind:unsigned int:true|whole:int:false|inner::false|callback:int (*)(int, char):false|" +
		"rows:@generic float (* @local )[4]:false|pairs:std::pair<int, int> [2][3]:false"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestEveryEightBitFloatReadsBackAsItself(t *testing.T) {
	for _, format := range []number{e4m3, e5m2, e8m0} {
		for bits := range uint64(256) {
			value := format.widen(bits)
			back, err := format.nearest(value)
			if again := format.widen(back); err != nil || again != value && !math.IsNaN(value) {
				t.Errorf("%+v: %#x is %g, which is stored as %g (%v)", format, bits, value, again, err)
			}
		}
	}
	if _, err := e4m3.nearest(1000); err == nil {
		t.Error("1000 was stored in a format that ends at 448")
	}
}

func FuzzTypes(f *testing.F) {
	for text := range printedTypes {
		f.Add(text)
	}
	f.Add("struct S {" + printedBody + "}")
	f.Fuzz(func(_ *testing.T, text string) {
		t := parseType(text)
		t.template()
		declarations(t.body)
		displayType(t.String())
	})
}

func FuzzTokens(f *testing.F) {
	f.Add(`static_cast<std::pair<int, int> *>(p)[a ? 1e-3 : 'x']->first@2, "]\""`)
	f.Fuzz(func(t *testing.T, text string) {
		tokens, err := tokenize(text)
		if err != nil {
			return
		}
		lastIndex(tokens, ",")
		if spelled := spell(tokens); strings.ContainsAny(spelled, "\r\n") {
			t.Errorf("%q is spelled on several lines", text)
		}
	})
}
