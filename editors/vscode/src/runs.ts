// The commands that run checkers and profilers. The language server does the running, and shows progress and findings.
import * as path from "node:path";
import * as vscode from "vscode";
import { currentFolder, pickFile, register } from "./host";
import { LanguageServer } from "./language";
import { launchChoices } from "./launch";

const tools: vscode.QuickPickItem[] = [
  { label: "memcheck", description: "bad device memory accesses and leaks" },
  { label: "racecheck", description: "races on shared memory" },
  { label: "initcheck", description: "reads of device memory that was never written" },
  { label: "synccheck", description: "misused barriers" },
  { label: "ncu", description: "each kernel's time, occupancy and hottest lines" },
  { label: "nsys", description: "time spent in kernels and copies" },
  { label: "coredump", description: "a GPU core dump, if the program crashes" },
  { label: "valgrind", description: "bad host memory accesses and leaks" },
  { label: "helgrind", description: "races between host threads" },
  { label: "asan", description: "bad host memory accesses, in a build with -fsanitize=address" },
  { label: "tsan", description: "races between host threads, in a build with -fsanitize=thread" },
  { label: "must", description: "wrong use of MPI, and deadlocks" },
];

interface Run {
  program: string;
  args?: unknown;
  cwd?: string;
  launcher?: unknown;
}

/** VS Code expands variables only for debug sessions, so the usual ones are expanded here. */
async function expand(configuration: vscode.DebugConfiguration, folder: string): Promise<Run> {
  const { program, args, cwd = folder, launcher } = configuration as Partial<Run>;
  let text = JSON.stringify({ program, args, cwd, launcher });
  for (const [variable, name = ""] of text.matchAll(/\$\{([^}]+)\}/g)) {
    const value = await variableValue(name, folder);
    if (typeof value !== "string") throw new Error(`${variable} in "${configuration.name}" has no value here. Choose the program's file instead.`);
    text = text.replace(variable, () => JSON.stringify(value).slice(1, -1));
  }
  return JSON.parse(text) as Run;
}

function variableValue(name: string, folder: string): unknown {
  const [kind, argument = ""] = name.split(":");
  if (kind === "command") return vscode.commands.executeCommand(argument);
  if (kind === "env") return process.env[argument] ?? "";
  return name === "workspaceFolder" ? folder : undefined;
}

async function pickRun(): Promise<Run | undefined> {
  const folder = currentFolder();
  const built = launchChoices(folder).filter(({ program }) => program !== "${file}" && !String(program).endsWith(".cu"));
  if (folder && built.length) {
    const items = built.map((choice) => ({ label: choice.name, description: String(choice.program), choice }));
    const picked = await vscode.window.showQuickPick([...items, { label: "Another program…", choice: undefined }], { title: "Program to run" });
    if (!picked) return undefined;
    if (picked.choice) return expand(picked.choice, folder.uri.fsPath);
  }
  const program = (await pickFile("Program to run"))?.fsPath;
  return program ? { program, cwd: folder?.uri.fsPath ?? path.dirname(program) } : undefined;
}

export function activateRuns(context: vscode.ExtensionContext, server: LanguageServer): void {
  register(context, "cudalens.runTool", async () => {
    if (!vscode.workspace.isTrusted) throw new Error('Nothing runs in Restricted Mode. Trust this folder with "Workspaces: Manage Workspace Trust".');
    const tool = await vscode.window.showQuickPick(tools, { title: "Checker or profiler", matchOnDescription: true });
    const run = tool && (await pickRun());
    if (run) await server.execute("cudalens.run", { tool: tool.label, ...run });
  });
  register(context, "cudalens.importReport", async () => {
    const report = await pickFile("Report to import");
    if (report) await server.execute("cudalens.import", { path: report.fsPath });
  });
  register(context, "cudalens.clearFindings", () => server.execute("cudalens.clearRuns", { cwd: currentFolder()?.uri.fsPath }));
}
