// The commands that act on every rank of a job.
import * as vscode from "vscode";
import { activeSession, needSession, register, showText } from "./host";

export function activateRanks(context: vscode.ExtensionContext): void {
  register(context, "cudalens.continueAll", () => needSession().customRequest("cudalens/continueAll", {}));
  register(context, "cudalens.pauseAll", () => needSession().customRequest("cudalens/pauseAll", {}));
  register(context, "cudalens.showStacks", async () => {
    const stacks = (await needSession().customRequest("cudalens/stacks", {})) as { text: string };
    await showText("Merged stacks", stacks.text);
  });
  context.subscriptions.push(
    vscode.debug.onDidChangeActiveDebugSession(() => {
      const job = activeSession()?.parentSession ?? activeSession();
      return vscode.commands.executeCommand("setContext", "cudalens.manyRanks", Boolean(job?.configuration.launcher));
    }),
  );
}
