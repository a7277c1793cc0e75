// The GPU view: one row for each warp of the focused block, and one cell for each lane.
import { summarize, Summary } from "../common/elements";
import { Block, Coordinates, FromGpuView, GpuThread, ToGpuView, tuple } from "../common/protocol";
import { brief, connect, element, labelled, moveCursor } from "./page";
import { fraction, markKeys, markOf, paint, rampKey, swatch } from "./scale";

const warpSize = 32;

const title = element("strong");
const blockInputs = ["x", "y", "z"].map((axis) => element("input", { type: "number", min: "0", ariaLabel: `Block ${axis}`, onchange: moveToBlock }));
const expressionInput = element("input", { className: "expression", placeholder: "state, or type an expression", onchange: colour });
const notice = element("p", { role: "status" });
const grid = element("div", { className: "warps", role: "grid", ariaLabel: "Warps and lanes", onkeydown: navigate });
const legend = element("div", { className: "bar legend" });
const readout = element("p", { className: "readout" });
const blockField = element("span", { className: "key" }, "Block", ...blockInputs);
const controls = element("div", { className: "bar", hidden: true }, title, blockField, labelled("Colour by", expressionInput));
const drawing = element("div", {}, grid, legend, readout);
document.body.append(controls, notice, drawing);

let cells: HTMLElement[] = [];
const send = connect<ToGpuView, FromGpuView>(receive, { kind: "ready" });
window.onfocus = () => document.activeElement === document.body && cells.find((cell) => cell.tabIndex === 0)?.focus();

function receive(message: ToGpuView): void {
  notice.textContent = message.kind === "block" ? "" : message.text;
  notice.className = message.kind === "error" ? "error" : "";
  if (message.kind !== "error") drawing.classList.toggle("stale", message.kind === "idle");
  if (message.kind === "block") draw(message.block, message.expression);
}

function colour(): void {
  send({ kind: "colour", expression: expressionInput.value.trim() });
}

function moveToBlock(): void {
  if (blockInputs.every((input) => input.reportValidity())) {
    send({ kind: "focus", block: blockInputs.map((input) => Number(input.value)) as Coordinates });
  }
}

function navigate(event: KeyboardEvent): void {
  const index = cells.indexOf(event.target as HTMLElement);
  cells[moveCursor(event, index, cells.length, warpSize) ?? index]?.focus();
}

/** The number that a debugger's display text starts with. */
function numeric(text = ""): number | undefined {
  if (/^-?nan\b/i.test(text)) return NaN;
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (text === "true" || text === "false") return Number(text === "true");
  const value = Number(text.split(" ")[0] || NaN);
  return Number.isNaN(value) ? undefined : value;
}

function stateOf(thread: GpuThread): string {
  return thread.exception ? "faulted" : thread.state;
}

function describe(thread: GpuThread, expression: string): string {
  const place = `thread ${tuple(thread.thread)}, lane ${thread.lane}, ${thread.exception ?? thread.state}${thread.line ? ` at line ${thread.line}` : ""}`;
  if (thread.error) return `${place}: ${thread.error}`;
  return thread.value === undefined ? place : `${place}: ${expression} = ${thread.value}`;
}

function laneCell(thread: GpuThread, expression: string, summary: Summary): HTMLElement {
  const text = describe(thread, expression);
  const cell = element("button", { className: "lane", role: "gridcell", tabIndex: -1, ariaLabel: text, title: text });
  cell.onclick = () => send({ kind: "focus", thread: thread.thread });
  cell.onmouseenter = () => (readout.textContent = text);
  cell.onfocus = () => {
    readout.textContent = text;
    for (const other of cells) other.tabIndex = other === cell ? 0 : -1;
  };
  const value = numeric(thread.value);
  if (!expression) {
    cell.className += ` state ${stateOf(thread)}`;
    cell.textContent = String(thread.line ?? "");
  } else if (value === undefined) {
    cell.textContent = thread.value ?? (thread.error ? "?" : "");
  } else {
    cell.textContent = brief(value, 3);
    if (Number.isFinite(value)) paint(cell, fraction(value, summary));
    else cell.classList.add(markOf(value));
  }
  return cell;
}

function stateKeys(threads: GpuThread[]): (HTMLElement | string)[] {
  const states = [...new Set(threads.map(stateOf))].sort();
  const count = (state: string): number => threads.filter((thread) => stateOf(thread) === state).length;
  return [...states.map((state) => swatch(`state ${state}`, `${count(state)} ${state}`)), "Each lane shows its line."];
}

function valueKeys(threads: GpuThread[], summary: Summary): HTMLElement[] {
  const unread = threads.filter(({ value }) => value === undefined).length;
  return [...rampKey(summary), ...markKeys(summary), ...(unread ? [swatch("", `${unread} with no value`)] : [])];
}

function draw({ focus, threads }: Block, expression: string): void {
  controls.hidden = false;
  title.textContent = focus.kernelName;
  blockInputs.forEach((input, axis) => {
    const size = focus.gridDim[axis] ?? 1;
    Object.assign(input, { value: focus.block[axis], max: size - 1, hidden: axis > 0 && size === 1 });
  });
  if (document.activeElement !== expressionInput) expressionInput.value = expression;

  const values = threads.map(({ value }) => numeric(value)).filter((value) => value !== undefined);
  const summary = summarize(values.length, (index) => values[index] ?? NaN);
  const hadKeyboard = document.hasFocus() && grid.contains(document.activeElement);
  cells = threads.map((thread) => laneCell(thread, expression, summary));
  const laneNumbers = Array.from({ length: warpSize }, (_, lane) => element("span", { role: "columnheader" }, String(lane)));
  const rows = [element("div", { role: "row" }, element("span", { role: "rowheader" }, "lane"), ...laneNumbers)];
  for (let first = 0; first < cells.length; first += warpSize) {
    const name = element("span", { role: "rowheader" }, `warp ${first / warpSize}`);
    rows.push(element("div", { role: "row" }, name, ...cells.slice(first, first + warpSize)));
  }
  grid.replaceChildren(...rows);
  legend.replaceChildren(...(expression ? valueKeys(threads, summary) : stateKeys(threads)));

  const focused = cells[threads.findIndex(({ thread }) => tuple(thread) === tuple(focus.thread))];
  if (!focused) return;
  Object.assign(focused, { ariaSelected: "true", tabIndex: 0 });
  readout.textContent = focused.title;
  if (hadKeyboard) focused.focus();
}
