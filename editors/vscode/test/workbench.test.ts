// One window, used as a person would. The tests run in order, and each builds on those before it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import * as path from "node:path";
import { after, before, test } from "node:test";
import { Frame } from "playwright-core";
import { eventually, project, Workbench, write } from "./workbench";

const code = new Workbench();
const inProject = (name: string) => path.join(project, name);
const read = (name: string) => (existsSync(inProject(name)) ? readFileSync(inProject(name), "latin1") : "");
const lineOf = (name: string, text: string) => read(name).split("\n").findIndex((line) => line.includes(text)) + 1;
const press = (key: string) => code.page.keyboard.press(key);
const focusItem = "#cudalens\\.cudalens\\.cudalens\\.focus";

let failed = false;

function step(name: string, run: () => Promise<void>): void {
  test(name, async (context) => {
    if (failed) return context.skip("an earlier step failed");
    await run().catch(async (error: unknown) => {
      failed = true;
      await code.screenshot(`failed ${name}`);
      console.log(await code.page.locator(".monaco-workbench").innerText());
      throw error;
    });
  });
}

async function stopDebugging(): Promise<void> {
  await code.command("Debug: Stop");
  await code.gone(".statusbar.debugging");
}

before(async () => {
  write(inProject(".vscode/wrapper"), '#!/bin/sh\ntouch "$0.ran"\nexec cudalens "$@"\n');
  write(inProject(".vscode/settings.json"), { "cudalens.path": inProject(".vscode/wrapper") });
  await code.start();
});
after(() => code.stop());

step("trust: the folder's own program runs only once the folder is trusted", async () => {
  await code.see(".statusbar-item", "Restricted Mode");
  await code.open("blur.cu", 10);
  await code.command("CUDA: Show This File's Compiler Flags");
  await code.see(".tab.active", "Compiler flags");
  await code.command("View: Close All Editors");
  assert.ok(!existsSync(inProject(".vscode/wrapper.ran")));
  await code.click(".statusbar-item", "Restricted Mode");
  await code.click(".workspace-trust-editor .monaco-button", /^Trust/);
  await eventually(() => existsSync(inProject(".vscode/wrapper.ran")));
  await press("Escape");
});

step("editing: completion", async () => {
  await code.open("blur.cu", lineOf("blur.cu", "__syncthreads"));
  await code.page.keyboard.type("pixel.");
  const field = code.page.locator(".suggest-widget.visible .monaco-list-row:has(.codicon-symbol-field)", { hasText: "level" });
  await code.popUp(() => press("Control+Space"), (limit) => field.first().waitFor(limit));
  await code.screenshot("completion");
  await press("Escape");
  await code.command("File: Revert File");
});

step("editing: the -G warning and its quick fix", async () => {
  await code.open("blur.cu", lineOf("blur.cu", "float brighten"), 20);
  await code.command("View: Toggle Problems");
  const warning = await code.see(".markers-panel .monaco-list-row", "breakpoints in this kernel will not be hit");
  await code.command("View: Focus Active Editor Group");
  const fix = code.page.locator(".action-widget .monaco-list-row.focused", { hasText: "-G" });
  await code.popUp(() => press("Control+."), (limit) => fix.waitFor(limit));
  await code.screenshot("warning");
  await press("Enter");
  await code.see(".tab.dirty", "CMakeLists.txt");
  await code.command("File: Save All Files");
  await eventually(() => read("CMakeLists.txt").includes("-G"));
  await warning.waitFor({ state: "hidden" });
  await code.open("blur.cu");
  await code.command("CUDA: Show This File's Compiler Flags");
  await code.see(".view-line", "-G");
  await code.command("View: Close All Editors");
});

step("debugging: F5 on a lone file stops at a breakpoint", async () => {
  await code.open("reduce.cu", lineOf("reduce.cu", "std::vector<float> host"));
  await press("F9");
  await press("F5");
  await code.see(".debug-top-stack-frame-line");
  await code.see(".debug-variables .monaco-list-row", /^n =\s*1024/);
  await code.screenshot("breakpoint");
  await stopDebugging();
  await code.command("Remove All Breakpoints");
});

step("debugging: a kernel's lens starts a session", async () => {
  await code.command("Clear Console");
  await code.open("reduce.cu", lineOf("reduce.cu", "void reduce"));
  await code.see(".codelens-decoration", "registers");
  // With a GPU the session stops in the kernel. Without one, the program runs to its end.
  const outcome = code.page.locator(`${focusItem}, .repl .monaco-list-row`, { hasText: /block \(0,0,0\)|first block/ }).filter({ visible: true });
  // VS Code refuses a click on a lens that it is in the middle of replacing.
  const refusal = code.page.locator(".notification-toast", { hasText: "command not found" });
  await eventually(async () => {
    await code.command("Notifications: Clear All Notifications");
    await code.click(".codelens-decoration a", "Debug");
    await outcome.or(refusal).first().waitFor();
    return outcome.count();
  });
  await press("Shift+F5");
  await code.gone(".statusbar.debugging");
});

step("debugging: attach to a picked process", async () => {
  const sleeper = spawn("sleep", ["987654"]);
  try {
    write(inProject(".vscode/launch.json"), { configurations: [{ type: "cudalens", request: "attach", name: "attach", processId: "${command:pickProcess}" }] });
    await code.quickOpen("debug attach", "attach");
    await code.see(".quick-input-title", "Process to attach to");
    await code.page.keyboard.type(String(sleeper.pid));
    await code.pick("987654");
    await eventually(() => /TracerPid:\s*[1-9]/.test(readFileSync(`/proc/${sleeper.pid}/status`, "utf8")));
    await code.command("Debug: Disconnect");
    await code.gone(".statusbar.debugging");
  } finally {
    sleeper.kill();
    rmSync(inProject(".vscode/launch.json"));
  }
});

const expectText = (frame: Frame, selector: string, text: string | RegExp) => frame.locator(selector, { hasText: text }).first().waitFor();

async function enter(frame: Frame, label: string, text: string): Promise<void> {
  await frame.getByLabel(label, { exact: true }).fill(text);
  await frame.getByLabel(label, { exact: true }).press("Enter");
}

step("core: opens from the explorer, and the status bar moves the focus", async () => {
  await code.command("View: Close All Editors");
  await code.command("File: Focus on Files Explorer");
  await code.menu(await code.see(".explorer-item", "blur.nvcudmp"), "Open GPU Core Dump");
  await code.see(".tab.active", "blur.cu");
  await code.click(focusItem, "block (1,1,0) thread (5,2,0)");
  await code.answer("GPU focus", "thread 4,5,0");
  await code.see(focusItem, "thread (4,5,0)");
  await code.see("#status\\.editor\\.selection", "Ln 26");
});

step("core: the GPU view shows the lane with the NaN, and moves the focus", async () => {
  await code.command("CUDA: Show Warps and Lanes");
  const view = await code.webview(".lane");
  assert.equal(await view.locator(".lane").count(), 64);
  await expectText(view, ".legend", /32 active\s*31 exited\s*1 faulted/);
  await code.screenshot("states");
  await enter(view, "Colour by", "pixel.level");
  await expectText(view, ".legend", /1 NaN\s*31 with no value/);

  await view.locator(".lane.nan").click();
  await code.see(focusItem, "thread (5,2,0)");
  await code.see("#status\\.editor\\.selection", "Ln 12");
  await view.locator(".lane.nan[aria-selected]").waitFor();
  await eventually(() => view.evaluate(() => document.hasFocus()));
  await press("ArrowDown");
  await press("Enter");
  await code.see(focusItem, "thread (5,6,0)");
  await code.see("#status\\.editor\\.selection", "Ln 26");
  await view.locator(".lane.nan").click();
  await code.see("#status\\.editor\\.selection", "Ln 12");
});

/** The bounds of the canvas's pixels that have the colour of NaN, once there are any. */
function nanPixels(view: Frame) {
  return view.locator("canvas").evaluate((canvas: HTMLCanvasElement) => {
    const { data } = (canvas.getContext("2d") as CanvasRenderingContext2D).getImageData(0, 0, canvas.width, canvas.height);
    const found = { left: Infinity, top: Infinity, right: 0, bottom: 0 };
    for (let pixel = 0; pixel < data.length / 4; pixel++) {
      if (data[4 * pixel] < 200 || data[4 * pixel + 1] > 40) continue;
      const [x, y] = [pixel % canvas.width, Math.floor(pixel / canvas.width)];
      Object.assign(found, { left: Math.min(found.left, x), top: Math.min(found.top, y), right: Math.max(found.right, x), bottom: y });
    }
    return found.right > 0 ? found : undefined;
  });
}

step("core: the array view shows the one NaN, and exports", async () => {
  await code.click(".debug-call-stack .stack-frame", /^blur/);
  await code.menu(await code.see(".debug-variables .monaco-list-row", /^image =/), "View as Array");
  const view = await code.webview("canvas");
  await expectText(view, "[role=status]", "A pointer has no length");
  await enter(view, "Count", "256");
  await view.locator("[role=status]").waitFor({ state: "hidden" });
  await expectText(view, ".statistics", /256 × float32\s*min 0\s*max 255\s*mean 127\.322\s*1 NaN/);
  const mark = await eventually(() => nanPixels(view));
  assert.ok(mark.right - mark.left >= 8 && mark.right - mark.left < 50, JSON.stringify(mark));
  await view.locator("canvas").click({ position: { x: (mark.left + mark.right) / 2, y: (mark.top + mark.bottom) / 2 } });
  await expectText(view, ".readout", /\[173\] = NaN\s+row 10, col 13/);
  await code.screenshot("views");
  await press("ArrowUp");
  await expectText(view, ".readout", "[157] = 157");
  await press("n");
  await expectText(view, ".readout", "[173] = NaN");

  await view.getByText("Line plot").press("Enter");
  await eventually(() => nanPixels(view));
  await code.screenshot("plot");
  await view.getByText("Table").press("Enter");
  await enter(view, "Width", "8");
  await expectText(view, "tbody tr:nth-child(22) td.nan", "NaN");
  await code.command("Preferences: Toggle between Light/Dark Themes");
  await view.locator("body.vscode-light").waitFor();
  await code.screenshot("table");

  for (const format of ["csv", "npy"]) {
    await view.getByTitle(`Export as .${format}`).click();
    await code.see(".quick-input-title", "Export array");
    await code.see(".quick-input-list .monaco-list-row", "blur.cu");
    await code.click(".quick-input-action .monaco-button", "OK");
    await eventually(() => read(`image.${format}`));
  }
  assert.equal(read("image.csv").split("\n")[21], "168,169,170,171,172,NaN,174,175");
  assert.match(read("image.npy"), /'<f4'.*\(32, 8\)/);

  await enter(view, "Array", "<b>nothing</b>");
  await expectText(view, ".error", /./);
  await view.locator(".stage").waitFor({ state: "hidden" });
  await stopDebugging();
  await code.gone(focusItem);
});
