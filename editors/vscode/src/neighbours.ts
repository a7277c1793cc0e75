// Fits in with other extensions: C++ language servers and CMake Tools.
import * as vscode from "vscode";
import { debugType, register } from "./host";
import { chosen } from "./language";

const cppExtensions = { "llvm-vs-code-extensions.vscode-clangd": "clangd", "ms-vscode.cpptools": "The C/C++ extension" };

/** CMake Tools activates only where there is a CMake project. */
export function hasCMakeTools(): boolean {
  return vscode.extensions.getExtension("ms-vscode.cmake-tools")?.isActive ?? false;
}

async function useWithCMake(): Promise<void> {
  const cmake = vscode.workspace.getConfiguration("cmake");
  const kept = cmake.inspect<object>("debugConfig")?.workspaceValue;
  await cmake.update("debugConfig", { ...kept, type: debugType }, vscode.ConfigurationTarget.Workspace);
}

/** Asks a question at most once in a workspace. */
async function offer(context: vscode.ExtensionContext, key: string, question: string, yes: string): Promise<boolean> {
  if (context.workspaceState.get(key)) return false;
  await context.workspaceState.update(key, true);
  return (await vscode.window.showInformationMessage(question, yes, "Leave as it is")) === yes;
}

async function offerCompanion(context: vscode.ExtensionContext): Promise<void> {
  const other = Object.entries(cppExtensions).find(([id]) => vscode.extensions.getExtension(id))?.[1];
  if (!other || chosen("cudalens.companion") !== undefined) return;
  const question = `${other} also serves these files, so some answers will appear twice. Should cudalens add only what is particular to CUDA?`;
  if (await offer(context, "offeredCompanion", question, "Only CUDA")) {
    await vscode.workspace.getConfiguration("cudalens").update("companion", true, !vscode.workspace.workspaceFolders);
  }
}

async function offerCMakeButton(context: vscode.ExtensionContext): Promise<void> {
  if (!hasCMakeTools() || vscode.workspace.getConfiguration("cmake").get("debugConfig.type")) return;
  const question = "The Debug button of CMake Tools starts a debugger that cannot stop in kernels. Should it start cudalens in this workspace?";
  if (await offer(context, "offeredCMakeButton", question, "Use cudalens")) await useWithCMake();
}

export function activateNeighbours(context: vscode.ExtensionContext): void {
  register(context, "cudalens.useWithCMake", useWithCMake);
  const onEditor = (editor?: vscode.TextEditor): void => {
    if (!editor?.document.languageId.startsWith("cuda")) return;
    void offerCompanion(context);
    void offerCMakeButton(context);
  };
  context.subscriptions.push(vscode.window.onDidChangeActiveTextEditor(onEditor));
  onEditor(vscode.window.activeTextEditor);
}
