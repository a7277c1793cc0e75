package lint

import (
	"regexp"
	"slices"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/syntax"
)

// otherMentions returns the places in the file that name a kernel without declaring or launching it, with their template arguments.
func otherMentions(kernel *sema.Entity, tokens *syntax.Source) (mentions []syntax.Range) {
	name := preproc.Intern(kernel.Name)
	for i, token := range tokens.Tokens {
		if token.Sym != name {
			continue
		}
		next := i + 1
		if tokens.At(next) == '<' {
			next = max(next, tokens.SkipAngles(next))
		}
		if tokens.At(next) != preproc.LaunchOpen && tokens.At(next) != '(' {
			mentions = append(mentions, syntax.Range{Source: tokens, Start: i, End: next})
		}
	}
	return mentions
}

// isOtherSetting recognises a kernel's name before a setting that allows it no more memory, as in cudaFuncSetCacheConfig(k, cudaFuncCache…).
func isOtherSetting(mention syntax.Range) bool {
	argument := mention.Start
	if mention.Source.At(argument-1) == ')' {
		argument = mention.Source.Opener(argument - 1) // A cast.
	}
	callee := mention.Source.At(argument - 2).String()
	if mention.Source.At(mention.End) != ',' || !strings.HasPrefix(callee, "cudaFuncSet") {
		return false
	}
	setting := mention.Source.At(mention.End + 1).String()
	return setting == "cudaFuncAttributePreferredSharedMemoryCarveout" || strings.HasPrefix(setting, "cudaFuncCachePrefer")
}

// plainArgument matches a template argument that no other of its kind can equal.
var plainArgument = regexp.MustCompile(`^(0|[1-9]\d*|int|float|double)$`)

// isOtherInstance reports whether two names are sure to be of different instances, as k<16> and k<32> are.
func isOtherInstance(a, b syntax.Range) bool {
	ours, theirs := a.Tokens(), b.Tokens()
	isSame := func(x, y preproc.Token) bool { return x.Sym == y.Sym }
	if len(ours) != len(theirs) || slices.EqualFunc(ours, theirs, isSame) {
		return false
	}
	for i := 1; i < len(ours)-1; i++ {
		standsAlone := (ours[i-1].Sym == '<' || ours[i-1].Sym == ',') && (ours[i+1].Sym == '>' || ours[i+1].Sym == ',')
		arePlain := plainArgument.MatchString(ours[i].Sym.String()) && plainArgument.MatchString(theirs[i].Sym.String())
		isNested := ours[i].Sym == '(' || i > 1 && ours[i].Sym == '<'
		if isNested || !isSame(ours[i], theirs[i]) && (!standsAlone || !arePlain) {
			return false
		}
	}
	return isSame(ours[0], theirs[0])
}
