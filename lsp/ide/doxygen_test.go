package ide

import (
	"strings"
	"testing"
)

// A comment may come from anyone's header, so outside code it must never become HTML, a link or an image.
func FuzzCommentStaysText(f *testing.F) {
	for _, seed := range []string{"/** \\brief <b>a</b> \\p b\n * @param[in] c <img src=x>\n * - [d](e) */", "/// \\code\n/// x", "// \\htmlonly\n// <script>", "/*! \\b <a> \\param */"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		markdown := renderDoc(comment).String()
		prose, _, _ := strings.Cut(strings.NewReplacer(`\\`, "", `\<`, "", `\[`, "", "\\`", "").Replace(markdown), "`")
		if strings.ContainsAny(prose, "<[") {
			t.Fatalf("%q became %q", comment, markdown)
		}
	})
}
