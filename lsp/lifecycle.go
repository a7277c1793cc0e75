package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cudalens/lsp/workspace"
	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// settingsSection names our part of the editor's configuration.
const settingsSection = "cudalens"

type initializeParams struct {
	RootPath string                     `json:"rootPath"`
	RootURI  string                     `json:"rootUri"`
	Folders  []protocol.WorkspaceFolder `json:"workspaceFolders"`
	Options  protocol.LSPAny            `json:"initializationOptions"`
	// Capabilities is read leniently: editors written in Lua or Lisp send an empty object as [] or null.
	Capabilities protocol.LSPAny `json:"capabilities"`
}

func (s *server) initialize(_ context.Context, params *initializeParams) (any, error) {
	s.editor = s.describeEditor(params)
	s.workspace.SetDefaults(params.Options)
	switch {
	case len(params.Folders) > 0:
	case params.RootURI != "":
		params.Folders = []protocol.WorkspaceFolder{{URI: uri.URI(params.RootURI)}}
	case params.RootPath != "":
		params.Folders = []protocol.WorkspaceFolder{{URI: uri.File(params.RootPath)}}
	}
	s.addFolders(params.Folders)
	s.editor.companion = s.workspace.Snapshot("").Settings.Companion
	s.stage = running
	return protocol.InitializeResult{
		Capabilities: s.capabilities(),
		ServerInfo:   protocol.ServerInfo{Name: "cudalens", Version: protocol.NewOptional(s.version)},
	}, nil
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

func (s *server) initialized(*protocol.LSPAny) {
	s.workspace.Start()
	s.fetchSettings()
	if !s.editor.watchesFiles {
		return
	}
	// We watch the disk ourselves, but the editor also hears of changes on mounts that send us no events.
	options := protocol.DidChangeWatchedFilesRegistrationOptions{Watchers: []protocol.FileSystemWatcher{{GlobPattern: protocol.Pattern("**/*")}}}
	watch := protocol.Registration{ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles, RegisterOptions: rawJSON(options)}
	s.Go(func(ctx context.Context) {
		_ = s.client.RegisterCapability(ctx, &protocol.RegistrationParams{Registrations: []protocol.Registration{watch}})
	})
}

func (s *server) shutdown(context.Context, *protocol.LSPAny) (any, error) {
	s.stage = shutDown
	return nil, nil
}

func (s *server) exitNow(*protocol.LSPAny) {
	var err error
	if s.stage != shutDown {
		// The protocol asks for exit status 1 here.
		err = fmt.Errorf("exit came before shutdown: %w", finding.ErrFound)
	}
	select {
	case s.exit <- err:
	default:
	}
}

// awaitIdle answers once changes on disk are read and no background work is left.
func (s *server) awaitIdle(ctx context.Context, _ *protocol.LSPAny) (any, error) {
	release(ctx)
	select {
	case <-s.work.idle():
	case <-ctx.Done():
	}
	return nil, nil
}

func (s *server) addFolders(folders []protocol.WorkspaceFolder) {
	for _, folder := range folders {
		if folder.URI.IsFile() {
			s.workspace.AddFolder(s.names.folder(folder.URI))
		}
	}
}

func (s *server) didChangeFolders(params *protocol.DidChangeWorkspaceFoldersParams) {
	for _, folder := range params.Event.Removed {
		s.workspace.RemoveFolder(s.names.path(folder.URI))
	}
	s.addFolders(params.Event.Added)
	s.fetchSettings()
	s.Refresh()
}

func (s *server) didChangeConfiguration(params *protocol.DidChangeConfigurationParams) {
	var sections map[string]json.RawMessage
	if json.Unmarshal(params.Settings, &sections) == nil && sections[settingsSection] != nil {
		s.workspace.Configure("", sections[settingsSection])
	}
	s.fetchSettings()
}

// fetchSettings asks the editor for its settings: the general ones, and those of each folder.
func (s *server) fetchSettings() {
	if !s.editor.configuration {
		return
	}
	s.Go(func(ctx context.Context) {
		s.fetchingSettings.Lock()
		defer s.fetchingSettings.Unlock()
		roots := append(s.workspace.Roots(), "")
		items := make([]protocol.ConfigurationItem, len(roots))
		for i, root := range roots {
			items[i].Section = new(settingsSection)
			if root != "" {
				items[i].ScopeURI = new(s.names.uri(root))
			}
		}
		answers, _ := s.client.Configuration(ctx, &protocol.ConfigurationParams{Items: items})
		for i, answer := range answers[:min(len(answers), len(roots))] {
			s.workspace.Configure(roots[i], answer)
		}
	})
}

// SettingsChanged tells the user what new settings cannot do by themselves.
func (s *server) SettingsChanged(snapshot *workspace.Snapshot) {
	if snapshot.SettingsError != nil {
		s.Show(finding.Warning, snapshot.SettingsError.Error())
	}
	if s.editor.companion && !snapshot.Settings.Companion {
		s.Show(finding.Information, "Restart cudalens to turn on the features that the companion setting left out.")
	}
}
