// Runs the language server and keeps it told of the settings and of workspace trust.
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  LSPErrorCodes,
  MessageSignature,
  ResponseError,
} from "vscode-languageclient/node";
import { contributes } from "../package.json";
import { activeFile, binary, reason, register, showText } from "./host";
import { chosenInterpreter, isPythonWithoutCuda, servePython, watchInterpreter } from "./python";

export const sourceLanguages = ["cuda-cpp", "cuda", "cpp", "c"];
const buildFiles =
  "**/{CMakeLists.txt,*.cmake,CMakePresets.json,CMakeUserPresets.json,Makefile,makefile,GNUmakefile,*.mk," +
  "meson.build,*.vcxproj,compile_commands.json,.cudalens.json}";
const documentSelector = [
  ...["file", "untitled"].flatMap((scheme) => sourceLanguages.map((language) => ({ scheme, language }))),
  { scheme: "file", pattern: buildFiles },
];
const serverSettings = Object.keys(contributes.configuration[0]?.properties ?? {});

/** The value that the user gave a setting. Defaults are left out, since they would override the user's own cudalens file. */
export function chosen(name: string, scope?: vscode.Uri): unknown {
  const configuration = vscode.workspace.getConfiguration(undefined, scope);
  const layers = configuration.inspect(name);
  const given = layers?.workspaceFolderValue ?? layers?.workspaceValue ?? layers?.globalValue;
  return given === undefined ? undefined : configuration.get(name);
}

export function settings(scope?: vscode.Uri): Record<string, unknown> {
  return {
    ...Object.fromEntries(serverSettings.map((name) => [name.replace("cudalens.", ""), chosen(name, scope)])),
    python: chosen("cudalens.python", scope) ?? chosenInterpreter(scope),
    trusted: vscode.workspace.isTrusted,
    clientCommands: ["cudalens.debug", "cudalens.save", "editor.action.triggerParameterHints"],
  };
}

class Client extends LanguageClient {
  /** A refusal is a sentence for the user, which the library would bury under a method's name and an error code. */
  override handleFailedRequest<Result>(
    type: MessageSignature,
    token: vscode.CancellationToken | undefined,
    error: unknown,
    fallback: Result,
    showNotification = true,
  ): Result {
    const refused = error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed;
    if (!refused || !showNotification) return super.handleFailedRequest(type, token, error, fallback, showNotification);
    void vscode.window.showErrorMessage(error.message);
    return fallback;
  }
}

/** Saves a build file that a quick fix has edited in the background, since the build reads the disk. */
async function save({ uri }: { uri: string }): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  if (document.isDirty && !(await document.save())) throw new Error(`${document.fileName} could not be saved. The fix takes effect once you save it.`);
}

export class LanguageServer {
  private readonly log = vscode.window.createOutputChannel("cudalens", { log: true });
  /** Restarts chain on this, so that two never overlap. */
  private running: Promise<LanguageClient | undefined> = Promise.resolve(undefined);
  private asleep = true;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.wakeForCuda();
    register(context, "cudalens.restart", () => this.restart());
    register(context, "cudalens.showFileFlags", () => this.showFlags());
    register(context, "cudalens.switchSourceHeader", () => this.switchSourceHeader());
    register(context, "cudalens.save", save);
    context.subscriptions.push(
      this.log,
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration((change) => this.configure(change)),
    );
  }

  async execute(command: string, argument: object): Promise<unknown> {
    return (await this.client()).sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] });
  }

  private async client(): Promise<LanguageClient> {
    this.wake();
    const client = await this.running;
    if (!client) throw new Error('The language server is not running. See the cudalens output, then run "CUDA: Restart Language Server".');
    return client;
  }

  async stop(): Promise<void> {
    const client = await this.running;
    await client?.dispose().catch((error: unknown) => this.log.warn(reason(error)));
  }

  /** Any Python file activates the extension, but a project with no CUDA in it gets no server. */
  private wakeForCuda(): void {
    const consider = (document: vscode.TextDocument): void => {
      const served = this.asleep && [...sourceLanguages, "python"].includes(document.languageId);
      if (served && !isPythonWithoutCuda(document)) this.wake();
    };
    if (!vscode.workspace.textDocuments.some(isPythonWithoutCuda)) this.wake();
    vscode.workspace.textDocuments.forEach(consider);
    void vscode.workspace.findFiles("**/{*.cu,*.cuh,.cudalens.json}", undefined, 1).then((found) => found.length > 0 && this.wake());
    this.context.subscriptions.push(
      vscode.workspace.onDidOpenTextDocument(consider),
      vscode.workspace.onDidChangeTextDocument(({ document }) => consider(document)),
    );
  }

  private wake(): void {
    if (!this.asleep) return;
    this.asleep = false;
    this.running = this.start();
    watchInterpreter(this.context, () => void this.sendSettings()).catch((error: unknown) => this.log.warn(reason(error)));
  }

  private restart(): Promise<unknown> {
    if (this.asleep) return this.running;
    return (this.running = this.stop().then(() => this.start()));
  }

  private async start(): Promise<LanguageClient | undefined> {
    const command = binary(this.context);
    const client = new Client("cudalens", { command, args: ["lsp"] }, {
      documentSelector,
      initializationOptions: () => settings(vscode.workspace.workspaceFolders?.[0]?.uri),
      outputChannel: this.log,
      middleware: {
        workspace: {
          configuration: ({ items }) => items.map(({ scopeUri }) => settings(scopeUri ? vscode.Uri.parse(scopeUri) : undefined)),
        },
      },
    });
    try {
      await client.start();
      servePython(client);
      return client;
    } catch (error) {
      void vscode.window.showErrorMessage(`${command} did not start (${reason(error)}). Set cudalens.path to a cudalens built for this machine.`);
      return undefined;
    }
  }

  private async configure(change: vscode.ConfigurationChangeEvent): Promise<void> {
    // Companion mode changes the server's capabilities, which it states once.
    if (change.affectsConfiguration("cudalens.path") || change.affectsConfiguration("cudalens.companion")) {
      await this.restart();
    } else if (change.affectsConfiguration("cudalens")) {
      await this.sendSettings();
    }
  }

  private async sendSettings(): Promise<void> {
    const cudalens = settings(vscode.workspace.workspaceFolders?.[0]?.uri);
    await (await this.running)?.sendNotification(DidChangeConfigurationNotification.type, { settings: { cudalens } });
  }

  private async switchSourceHeader(): Promise<void> {
    const uri = activeFile().toString();
    const other = await (await this.client()).sendRequest<string | null>("textDocument/switchSourceHeader", { uri });
    if (other) await vscode.window.showTextDocument(vscode.Uri.parse(other));
    else void vscode.window.showInformationMessage("No source or header shares this file's name or its functions.");
  }

  private async showFlags(): Promise<void> {
    const text = await this.execute("cudalens.showFlags", { uri: activeFile().toString() });
    if (typeof text === "string") await showText("Compiler flags", text);
  }
}
