// The process picker for attach configurations.
import { readdir, readFile } from "node:fs/promises";
import * as vscode from "vscode";

interface Process extends vscode.QuickPickItem {
  pid: string;
  usesCuda: boolean;
}

/** Gives nothing for a process that has ended or belongs to another user, whose memory map cannot be read. */
async function describe(pid: string): Promise<Process | undefined> {
  const read = (name: string): Promise<string> => readFile(`/proc/${pid}/${name}`, "utf8").catch(() => "");
  const [name, commandLine, maps] = await Promise.all([read("comm"), read("cmdline"), read("maps")]);
  if (!maps) return undefined;
  const usesCuda = maps.includes("/libcuda.so");
  return { pid, usesCuda, label: name.trim(), description: usesCuda ? `${pid}, uses CUDA` : pid, detail: commandLine.replaceAll("\0", " ") };
}

/** Lists processes that use CUDA first, and newer ones before older. */
async function listProcesses(): Promise<Process[]> {
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const processes = (await Promise.all(pids.map(describe))).filter((each) => each !== undefined);
  return processes.sort((a, b) => Number(b.usesCuda) - Number(a.usesCuda) || Number(b.pid) - Number(a.pid));
}

export async function pickProcess(): Promise<string | undefined> {
  const options = { title: "Process to attach to", matchOnDescription: true, matchOnDetail: true };
  return (await vscode.window.showQuickPick(listProcesses(), options))?.pid;
}
