package finding

import (
	"net/url"
	"path/filepath"

	"cudalens/shared/source"
)

type object = map[string]any

var sarifLevels = map[Severity]string{Error: "error", Warning: "warning", Information: "note", Hint: "note"}

func sarifLog(findings []Finding) object {
	here := source.Canonical(".")
	results, rules, seen := []object{}, []object{}, map[string]bool{}
	for _, f := range findings {
		if !seen[f.Code] {
			seen[f.Code] = true
			rules = append(rules, object{"id": f.Code})
		}
		results = append(results, sarifResult(f, here))
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "cudalens", "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
		}},
	}
}

func sarifResult(f Finding, dir string) object {
	result := object{"ruleId": f.Code, "level": sarifLevels[f.Severity], "message": object{"text": f.Message}}
	if f.File != "" {
		result["locations"] = []object{sarifLocation(f.Place, dir)}
	}
	var related []object
	for id, r := range f.Related {
		location := sarifLocation(r.Place, dir)
		location["id"], location["message"] = id, object{"text": r.Message}
		related = append(related, location)
	}
	if related != nil {
		result["relatedLocations"] = related
	}
	return result
}

// sarifLocation keeps paths below dir relative, which is how code-scanning services match them to a repository.
func sarifLocation(p Place, dir string) object {
	if p.File == "" {
		return object{}
	}
	address := url.URL{Path: source.Relative(dir, p.File)}
	if filepath.IsAbs(address.Path) {
		address.Scheme = "file"
	}
	location := object{"artifactLocation": object{"uri": address.String()}}
	if p.Line > 0 {
		region := object{"startLine": p.Line, "startColumn": max(1, p.Column)}
		if p.EndLine > 0 {
			region["endLine"], region["endColumn"] = p.EndLine, p.EndColumn
		}
		location["region"] = region
	}
	return object{"physicalLocation": location}
}
