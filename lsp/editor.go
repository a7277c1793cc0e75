package lsp

import (
	"context"
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"

	"cudalens/shared/source"
)

// editor is what the client said about itself.
type editor struct {
	encoding source.Encoding
	commands []string
	// companion is the setting at start-up, which decided the features announced.
	companion  bool
	refreshers []func(context.Context) error

	progress, configuration, watchesFiles           bool
	snippets, markdown, nestedSymbols, labelOffsets bool
}

func (s *server) describeEditor(params *initializeParams) editor {
	type refreshable struct{ RefreshSupport bool }
	var can struct {
		General   struct{ PositionEncodings []string }
		Window    struct{ WorkDoneProgress bool }
		Workspace struct {
			Configuration                       bool
			DidChangeWatchedFiles               struct{ DynamicRegistration bool }
			CodeLens, InlayHint, SemanticTokens refreshable
		}
		TextDocument struct {
			Completion    struct{ CompletionItem struct{ SnippetSupport bool } }
			Hover         struct{ ContentFormat []string }
			SignatureHelp struct {
				SignatureInformation struct {
					ParameterInformation struct{ LabelOffsetSupport bool }
				}
			}
			DocumentSymbol struct{ HierarchicalDocumentSymbolSupport bool }
		}
	}
	var options struct{ ClientCommands []string }
	// A member of the wrong type is skipped, and the rest is still read.
	_ = json.Unmarshal(params.Capabilities, &can)
	_ = json.Unmarshal(params.Options, &options)
	formats := can.TextDocument.Hover.ContentFormat
	e := editor{
		commands:      options.ClientCommands,
		progress:      can.Window.WorkDoneProgress,
		configuration: can.Workspace.Configuration,
		watchesFiles:  can.Workspace.DidChangeWatchedFiles.DynamicRegistration,
		snippets:      can.TextDocument.Completion.CompletionItem.SnippetSupport,
		markdown:      len(formats) == 0 || slices.Contains(formats, string(protocol.MarkupKindMarkdown)),
		nestedSymbols: can.TextDocument.DocumentSymbol.HierarchicalDocumentSymbolSupport,
		labelOffsets:  can.TextDocument.SignatureHelp.SignatureInformation.ParameterInformation.LabelOffsetSupport,
	}
	if slices.Contains(can.General.PositionEncodings, string(protocol.PositionEncodingKindUTF8)) {
		e.encoding = source.UTF8
	}
	refresh := func(kind refreshable, ask func(context.Context) error) {
		if kind.RefreshSupport {
			e.refreshers = append(e.refreshers, ask)
		}
	}
	refresh(can.Workspace.CodeLens, s.client.CodeLensRefresh)
	refresh(can.Workspace.InlayHint, s.client.InlayHintRefresh)
	refresh(can.Workspace.SemanticTokens, s.client.SemanticTokensRefresh)
	return e
}
