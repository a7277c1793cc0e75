package lsp

import (
	"context"
	"fmt"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cudalens/shared/finding"
)

type initializeParams struct {
	RootPath string          `json:"rootPath"`
	RootURI  string          `json:"rootUri"`
	Folders  []named         `json:"workspaceFolders"`
	Options  protocol.LSPAny `json:"initializationOptions"`
	// Capabilities is read leniently: editors written in Lua or Lisp send an empty object as [] or null.
	Capabilities protocol.LSPAny `json:"capabilities"`
}

func (s *server) initialize(_ context.Context, params *initializeParams) (any, error) {
	s.editor = s.describeEditor(params)
	s.workspace.SetDefaults(params.Options)
	switch {
	case len(params.Folders) > 0:
	case params.RootURI != "":
		params.Folders = []named{{params.RootURI}}
	case params.RootPath != "":
		params.Folders = []named{{string(uri.File(params.RootPath))}}
	}
	s.addFolders(params.Folders)
	s.editor.companion = s.workspace.Snapshot("").Settings.Companion
	s.stage = running
	return protocol.InitializeResult{
		Capabilities: s.capabilities(),
		ServerInfo:   protocol.ServerInfo{Name: "cudalens", Version: protocol.NewOptional(s.version)},
	}, nil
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

// awaitIdle answers once no background work is left.
func (s *server) awaitIdle(ctx context.Context, _ *protocol.LSPAny) (any, error) {
	release(ctx)
	select {
	case <-s.work.idle():
	case <-ctx.Done():
	}
	return nil, nil
}
