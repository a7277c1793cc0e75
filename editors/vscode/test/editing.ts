import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { add, code, inProject, lineOf, press, problem, read, scenario, trust } from "./scenario";
import { eventually } from "./workbench";

const suggestion = ".suggest-widget.visible .monaco-list-row";

// This one comes first, since a window cannot go back to before its folder's program ran.
scenario(
  "trust: the folder's own program runs only once the folder is trusted",
  async () => {
    await code.see(".statusbar-item", "Restricted Mode");
    await code.open("blur.cu", 10);
    await code.command("CUDA: Show This File's Compiler Flags");
    await code.see(".tab.active", "Compiler flags");
    await code.shortcut("tidy");
    assert.ok(!existsSync(inProject(".vscode/wrapper.ran")));
    await trust();
    // Only nvcc knows this, and nothing has been saved.
    await code.see(".codelens-decoration", "registers");
  },
  { trusted: false },
);

scenario("editing: completion ranks as the server does, and leads into signature help", async () => {
  await code.open("blur.cu", lineOf("blur.cu", "__syncthreads"));
  await code.page.keyboard.type("pixel.");
  const field = code.page.locator(`${suggestion}:has(.codicon-symbol-field)`, { hasText: "level" });
  await code.popUp(() => press("Control+Space"), (limit) => field.first().waitFor(limit));
  await code.screenshot("completion");
  await press("Escape");
  await code.page.keyboard.type("x; syncth");
  const first = (name: RegExp) => code.page.locator(`${suggestion}[data-index="0"] .label-name`, { hasText: name });
  await code.popUp(() => press("Control+Space"), (limit) => first(/^__syncthreads$/).waitFor(limit));
  await press("Enter");
  await code.page.keyboard.type("; brighte");
  await code.popUp(() => press("Control+Space"), (limit) => first(/^brighten$/).waitFor(limit));
  await press("Enter");
  await code.see(".parameter-hints-widget", "float brighten(Pixel pixel)");
  await code.screenshot("signature");
});

scenario("editing: the -G fix saves its file", async () => {
  await code.open("blur.cu", lineOf("blur.cu", "float brighten"), 20);
  const warning = await problem("breakpoints in this kernel will not be hit");
  await code.shortcut("editor");
  await code.action("-G", "warning");
  await eventually(() => read("CMakeLists.txt").includes("-G"));
  await warning.waitFor({ state: "hidden" });
  await code.open("blur.cu");
  await code.command("CUDA: Show This File's Compiler Flags");
  await code.see(".view-line", "-G");
  await code.screenshot("flags");
  const overflows = await code.page.locator(".editor-group-container.active .view-lines").evaluate((lines) => {
    const edge = lines.closest(".monaco-editor")?.getBoundingClientRect().right ?? 0;
    return [...lines.querySelectorAll(".view-line > span")].some((line) => line.getBoundingClientRect().right > edge);
  });
  assert.ok(!overflows);
});

scenario("editing: source and header, hints, and an action", async () => {
  add({
    "tile.cuh": "#define CHECK(call) do { if ((call) != cudaSuccess) return; } while (0)\nvoid release(float *data);\n",
    "tile.cu": '#include "tile.cuh"\nvoid release(float *data) {\n  auto first = data + 1;\n  cudaFree(first);\n}\n',
  });
  await code.open("tile.cu", 4, 4);
  await code.see(".view-line", /first:\sfloat\s\*/);
  await code.action("Wrap in CHECK", "actions");
  await code.see(".view-line", /CHECK\(cudaFree/);
  await press("Alt+o");
  await code.see(".tab.active", "tile.cuh");
  await code.command("CUDA: Switch Between Source and Header");
  await code.see(".tab.active", /tile\.cu$/);
});

scenario("editing: rename asks about a use that is not certain", async () => {
  add({ "mass.cu": "struct Ball { float mass; };\nstruct Box { float mass; };\ntemplate <class T> float weigh(T t) { return t.mass; }\n" });
  await code.open("mass.cu", 1, 22);
  await code.popUp(() => press("F2"), (limit) => code.page.locator("input.rename-input").fill("weight", limit));
  await press("Enter");
  const uncertain = await code.see(".bulk-edit-panel .monaco-list-row", "return t.");
  assert.equal(await uncertain.locator("input").isChecked(), false);
  await code.screenshot("rename");
  await code.click(".bulk-edit-panel .monaco-button", "Apply");
  await code.see(".view-line", /Ball\s\{\sfloat\sweight/);
  await code.see(".view-line", "t.mass");
});

scenario("editing: a refusal is shown as its sentence", async () => {
  add({ ".clang-format": "NoSuchKey: 1\n" });
  await code.open("blur.cu");
  await code.command("Format Document");
  const message = await code.see(".notification-toast", "clang-format");
  assert.doesNotMatch(await message.innerText(), /Request|32803/);
});

scenario("editing: a kernel's PTX follows the cursor and each save", async () => {
  await code.open("blur.cu", lineOf("blur.cu", "__syncthreads"));
  await code.command("CUDA: Show This Kernel's PTX");
  await code.see(".view-line", /bar\.sync/);
  await code.screenshot("ptx");
  await press("Home");
  await code.page.keyboard.type("@");
  await press("Control+s");
  await code.see(".view-line", /does\snot\scompile/);
  await press("Backspace");
  await press("Control+s");
  await code.see(".view-line", /bar\.sync/);
});

scenario("editing: Check This Machine knows the editor's trust and settings", async () => {
  add({ ".vscode/settings.json": { "cudalens.path": inProject(".vscode/wrapper"), "cudalens.toolkit": "/no/such/toolkit" } });
  await code.see(".notification-toast", "/no/such/toolkit");
  await code.command("CUDA: Check This Machine");
  await code.shortcut("maximizePanel");
  const report = await code.see(".xterm-rows", "press any key");
  await code.screenshot("doctor");
  const text = await report.innerText();
  await code.shortcut("maximizePanel");
  assert.match(text, /no\/such\/toolkit/);
  assert.doesNotMatch(text, /not trusted/);
});
