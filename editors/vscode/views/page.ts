// What both web views need from the page. Text from the program enters it as text nodes only.

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

/** Connects to the extension, and returns the function that writes to it. */
export function connect<Incoming, Outgoing>(receive: (message: Incoming) => void, ready: Outgoing): (message: Outgoing) => void {
  const vscode = acquireVsCodeApi();
  window.addEventListener("message", (event: MessageEvent<Incoming>) => receive(event.data));
  vscode.postMessage(ready);
  return (message) => vscode.postMessage(message);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function labelled(text: string, control: HTMLElement): HTMLLabelElement {
  return element("label", {}, text, control);
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

/** Where a navigation key moves the cursor, among `length` cells in rows of `width`. */
export function moveCursor(event: KeyboardEvent, index: number, length: number, width: number): number | undefined {
  const pageRows = 16;
  const rowStart = index - (index % width);
  const vertical = (rows: number): number => index + width * clamp(rows, -rowStart / width, Math.floor((length - 1 - index) / width));
  const targets: Record<string, number> = {
    ArrowLeft: index - 1,
    ArrowRight: index + 1,
    ArrowUp: vertical(-1),
    ArrowDown: vertical(1),
    PageUp: vertical(-pageRows),
    PageDown: vertical(pageRows),
    Home: event.ctrlKey ? 0 : rowStart,
    End: event.ctrlKey ? length - 1 : rowStart + width - 1,
  };
  const target = targets[event.key];
  if (target === undefined) return undefined;
  event.preventDefault();
  return clamp(target, 0, length - 1);
}

export function themeColour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(name);
}

/** A number at the precision of a label. */
export function brief(value: number, digits = 6): string {
  if (Math.abs(value) === Infinity) return value > 0 ? "∞" : "-∞";
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(digits)));
}
