// The debug adapter's custom messages, and the messages between the extension and its two web views.

export type Coordinates = [number, number, number];

export interface Focus {
  kernel: number;
  kernelName: string;
  block: Coordinates;
  thread: Coordinates;
  device: number;
  sm: number;
  warp: number;
  lane: number;
  gridDim: Coordinates;
  blockDim: Coordinates;
}

export interface GpuThread {
  thread: Coordinates;
  warp: number;
  lane: number;
  state: string;
  exception?: string;
  line?: number;
  value?: string;
  error?: string;
}

/** The answer to `cudalens/block`. */
export interface Block {
  focus: Focus;
  threads: GpuThread[];
}

/** The answer to `cudalens/array`. */
export interface ArrayPage {
  type: string;
  dtype: string;
  length?: number;
  shape?: number[];
  start: number;
  data: string;
}

/** The part of an array that was read, as little-endian bytes. */
export interface Slice extends Omit<ArrayPage, "data"> {
  bytes: Uint8Array;
}

export interface ArrayQuery {
  expression: string;
  start?: number;
  count?: number;
}

export type FromGpuView =
  | { kind: "ready" }
  | { kind: "colour"; expression: string }
  | { kind: "focus"; thread?: Coordinates; block?: Coordinates };

export type ToGpuView =
  | { kind: "block"; block: Block; expression: string }
  | { kind: "idle"; text: string }
  | { kind: "error"; text: string };

export type FromArrayView =
  | { kind: "ready" }
  | { kind: "read"; query: ArrayQuery }
  | { kind: "export"; format: "csv" | "npy"; width: number };

export type ToArrayView =
  | { kind: "slice"; query: ArrayQuery; slice: Slice }
  | { kind: "error"; query: ArrayQuery; text: string }
  | { kind: "stale"; text: string };

export function tuple(coordinates: Coordinates): string {
  return `(${coordinates.join(",")})`;
}
