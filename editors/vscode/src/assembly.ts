// Shows a kernel's SASS or PTX beside its source. The cursor in either highlights its lines in the other.
import * as vscode from "vscode";
import { activeFile, reason, register } from "./host";
import { LanguageServer, sourceLanguages } from "./language";

const scheme = "cudalens-assembly";
const outOfDate = "// Out of date: this is from before the last save.";

interface Assembly {
  kernel: string;
  rows: string[];
  lines: number[][];
}

interface View {
  source: vscode.Uri;
  page: vscode.Uri;
  form: string;
  assembly: Assembly;
}

export class AssemblyViews {
  private readonly views = new Map<string, View>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
  });

  constructor(context: vscode.ExtensionContext, private readonly server: LanguageServer) {
    register(context, "cudalens.showSass", () => this.show("sass"));
    register(context, "cudalens.showPtx", () => this.show("ptx"));
    context.subscriptions.push(
      this.mark,
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (page) => this.views.get(page.toString())?.assembly.rows.join("\n"),
      }),
      vscode.workspace.onDidSaveTextDocument((document) => this.refresh(document)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === scheme && vscode.window.activeTextEditor) this.follow(vscode.window.activeTextEditor);
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        // New rows move the cursor of a listing that the user is not in.
        if (textEditor === vscode.window.activeTextEditor) this.follow(textEditor);
      }),
    );
  }

  private async fetch(source: vscode.Uri, request: object): Promise<Assembly> {
    return (await this.server.execute("cudalens.showAssembly", { uri: source.toString(), ...request })) as Assembly;
  }

  private async show(form: string): Promise<void> {
    const source = activeFile();
    const editor = vscode.window.activeTextEditor;
    const assembly = await this.fetch(source, { form, line: (editor?.selection.active.line ?? 0) + 1 });
    const page = vscode.Uri.from({ scheme, path: `${assembly.kernel}.${form}`, query: source.toString() });
    this.views.set(page.toString(), { source, page, form, assembly });
    this.changed.fire(page);
    const document = await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(page), scheme);
    await vscode.window.showTextDocument(document, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false });
    if (editor) this.follow(editor);
  }

  /** Another file than a listing's source may be a header of it, or instantiate its templates. */
  private async refresh(saved: vscode.TextDocument): Promise<void> {
    if (!sourceLanguages.includes(saved.languageId)) return;
    const views = [...this.views.values()].filter(({ page, source }) => hasTab(page) && !isDirty(source));
    for (const view of views) {
      const { kernel, rows, lines } = view.assembly;
      if (view.source.toString() === saved.uri.toString() && lines.length) this.update(view, { kernel, rows: [outOfDate, ...rows], lines: [] });
    }
    for (const view of views) {
      const { form, assembly: { kernel } } = view;
      this.update(view, await this.fetch(view.source, { form, kernel }).catch((error) => ({ kernel, rows: [`// ${reason(error)}`], lines: [] })));
    }
  }

  private update(view: View, assembly: Assembly): void {
    view.assembly = assembly;
    this.changed.fire(view.page);
  }

  private follow(moved: vscode.TextEditor): void {
    const at = moved.selection.active.line;
    const address = moved.document.uri.toString();
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.mark, []);
    for (const { source, page, assembly } of this.views.values()) {
      // The rows belong to the saved text.
      if (isDirty(source)) continue;
      if (address === source.toString()) {
        this.highlight(page, assembly.lines.flatMap((lines, row) => (lines.includes(at + 1) ? [row] : [])));
      } else if (address === page.toString()) {
        this.highlight(source, (assembly.lines[at] ?? []).map((line) => line - 1));
      }
    }
  }

  private highlight(document: vscode.Uri, rows: number[]): void {
    const ranges = rows.map((row) => new vscode.Range(row, 0, row, 0));
    for (const editor of editorsOf(document)) {
      editor.setDecorations(this.mark, ranges);
      if (ranges[0]) editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }
}

function hasTab(uri: vscode.Uri): boolean {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

function isDirty(uri: vscode.Uri): boolean {
  return vscode.workspace.textDocuments.some((document) => document.isDirty && document.uri.toString() === uri.toString());
}

function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri.toString());
}
