package lsp

import (
	"slices"

	"go.lsp.dev/protocol"

	"cudalens/lsp/addon"
	"cudalens/lsp/workspace"
	"cudalens/shared/source"
)

func (s *server) didOpen(params *protocol.DidOpenTextDocumentParams) {
	item := params.TextDocument
	path := s.names.open(item.URI)
	s.workspace.Invite(s.names.folderOf(item.URI), path)
	document := s.workspace.Open(path, string(item.LanguageID), item.Version, []byte(item.Text))
	s.tellAddons(document, func(a addon.Addon) hook { return a.Opened })
	s.diagnostics.schedule(document.Path, 0)
}

func (s *server) didChange(params *protocol.DidChangeTextDocumentParams) {
	document, open := s.workspace.Buffer(s.names.path(params.TextDocument.URI))
	if !open {
		return
	}
	text := document.Text
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			text = []byte(change.Text)
		case *protocol.TextDocumentContentChangePartial:
			span := s.span(source.NewLines(text), change.Range)
			text = slices.Concat(text[:span.Start], []byte(change.Text), text[span.End:])
		}
	}
	document = s.workspace.Open(document.Path, document.Language, params.TextDocument.Version, text)
	s.tellAddons(document, func(a addon.Addon) hook { return a.Edited })
	s.diagnostics.schedule(document.Path, typingPause)
}

func (s *server) didSave(params *protocol.DidSaveTextDocumentParams) {
	path := s.names.path(params.TextDocument.URI)
	s.workspace.Touch(path)
	if document, open := s.workspace.Buffer(path); open {
		s.tellAddons(document, func(a addon.Addon) hook { return a.Saved })
	}
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) {
	if document, open := s.workspace.Buffer(s.names.path(params.TextDocument.URI)); open {
		s.workspace.Close(document.Path)
		s.tellAddons(document, func(a addon.Addon) hook { return a.Closed })
		s.diagnostics.schedule("", 0)
	}
	s.names.close(params.TextDocument.URI)
}

func (s *server) didChangeWatchedFiles(params *protocol.DidChangeWatchedFilesParams) {
	paths := make([]string, len(params.Changes))
	for i, change := range params.Changes {
		paths[i] = s.names.path(change.URI)
	}
	s.workspace.Touch(paths...)
}

type hook = func(workspace.Document)

func (s *server) tellAddons(document workspace.Document, pick func(addon.Addon) hook) {
	for _, a := range s.addons {
		if hook := pick(a); hook != nil {
			hook(document)
		}
	}
}
