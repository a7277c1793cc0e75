package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"cudalens/lsp/diagnose"
	"cudalens/shared/finding"
)

var severities = map[finding.Severity]protocol.DiagnosticSeverity{
	finding.Error:       protocol.DiagnosticSeverityError,
	finding.Warning:     protocol.DiagnosticSeverityWarning,
	finding.Information: protocol.DiagnosticSeverityInformation,
	finding.Hint:        protocol.DiagnosticSeverityHint,
}

func (r request) findings(ctx context.Context) []finding.Finding {
	var added []finding.Finding
	for _, a := range r.addons {
		if a.Findings != nil {
			added = append(added, a.Findings(ctx, r.document)...)
		}
	}
	return diagnose.File(ctx, r.document, added...)
}

func (r request) diagnostic(f finding.Finding) protocol.Diagnostic {
	return protocol.Diagnostic{
		Range:    r.rangeOf(f.Span(r.document.Lines)),
		Severity: severities[f.Severity],
		Code:     protocol.String(f.Code),
		Source:   optional("cudalens"),
		Message:  protocol.String(f.Message),
		RelatedInformation: each(f.Related, func(related finding.Related) protocol.DiagnosticRelatedInformation {
			return protocol.DiagnosticRelatedInformation{Location: r.place(related.Place), Message: related.Message}
		}),
	}
}

func (r request) pullDiagnostics(ctx context.Context, _ *protocol.DocumentDiagnosticParams) (any, error) {
	return protocol.FullDocumentDiagnosticReport{Kind: "full", Items: each(r.findings(ctx), r.diagnostic)}, nil
}

// codeActions offers the fixes of every finding on the lines asked about, whichever diagnostics the editor sent along.
func (r request) codeActions(ctx context.Context, params *protocol.CodeActionParams) (any, error) {
	actions := []protocol.CodeAction{}
	if only := params.Context.Only; len(only) > 0 && !slices.Contains(only, protocol.CodeActionKindQuickFix) {
		return actions, nil
	}
	for _, f := range r.diagnostics.recall(ctx, r) {
		diagnostic := r.diagnostic(f)
		if diagnostic.Range.End.Line < params.Range.Start.Line || diagnostic.Range.Start.Line > params.Range.End.Line {
			continue
		}
		action := protocol.CodeAction{Kind: new(protocol.CodeActionKindQuickFix), Diagnostics: []protocol.Diagnostic{diagnostic}}
		for i, fix := range f.Fixes {
			action := action
			action.Title, action.IsPreferred, action.Edit = fix.Title, new(i == 0), &protocol.WorkspaceEdit{}
			for _, edit := range fix.Edits {
				addEdit(action.Edit, r.place(edit.Place), edit.Text)
			}
			actions = append(actions, action)
		}
		for _, a := range r.addons {
			if a.Actions == nil {
				continue
			}
			for _, command := range a.Actions(r.document, f) {
				action.Title, action.Command = command.Title, r.command(command)
				actions = append(actions, action)
			}
		}
	}
	return actions, nil
}
