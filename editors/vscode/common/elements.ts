// Reads numbers out of an array's raw bytes.

interface ElementType {
  /** NumPy's kind letter. */
  kind: "b" | "i" | "u" | "f";
  size: number;
  read(view: DataView, offset: number): number | bigint;
}

const elementTypes: Record<string, ElementType> = {
  bool: { kind: "b", size: 1, read: (view, at) => view.getUint8(at) },
  int8: { kind: "i", size: 1, read: (view, at) => view.getInt8(at) },
  int16: { kind: "i", size: 2, read: (view, at) => view.getInt16(at, true) },
  int32: { kind: "i", size: 4, read: (view, at) => view.getInt32(at, true) },
  int64: { kind: "i", size: 8, read: (view, at) => view.getBigInt64(at, true) },
  uint8: { kind: "u", size: 1, read: (view, at) => view.getUint8(at) },
  uint16: { kind: "u", size: 2, read: (view, at) => view.getUint16(at, true) },
  uint32: { kind: "u", size: 4, read: (view, at) => view.getUint32(at, true) },
  uint64: { kind: "u", size: 8, read: (view, at) => view.getBigUint64(at, true) },
  float32: { kind: "f", size: 4, read: (view, at) => view.getFloat32(at, true) },
  float64: { kind: "f", size: 8, read: (view, at) => view.getFloat64(at, true) },
};

export function elementType(dtype: string): ElementType {
  const type = elementTypes[dtype];
  if (!type) throw new Error(`Elements of type ${dtype} cannot be drawn. Expand the array under Variables instead.`);
  return type;
}

export class Elements {
  readonly length: number;
  readonly type: ElementType;
  private readonly view: DataView;

  constructor(dtype: string, bytes: Uint8Array) {
    this.type = elementType(dtype);
    this.length = Math.floor(bytes.byteLength / this.type.size);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  at(index: number): number {
    return Number(this.type.read(this.view, index * this.type.size));
  }

  /** The shortest text that reads back as the same element. */
  text(index: number): string {
    const value = this.type.read(this.view, index * this.type.size);
    if (typeof value === "bigint" || this.type.kind !== "f") return String(value);
    if (Object.is(value, -0)) return "-0";
    if (this.type.size === 8 || !Number.isFinite(value)) return String(value);
    for (let digits = 6; ; digits++) {
      const rounded = Number(value.toPrecision(digits));
      if (Math.fround(rounded) === value) return String(rounded);
    }
  }
}

/** Minimum, maximum and mean cover the finite values, and are NaN when there is none. */
export interface Summary {
  min: number;
  max: number;
  mean: number;
  nans: number;
  infinities: number;
}

export function summarize(length: number, at: (index: number) => number): Summary {
  let [min, max, mean, finite, nans] = [Infinity, -Infinity, 0, 0, 0];
  for (let index = 0; index < length; index++) {
    const value = at(index);
    if (Number.isFinite(value)) {
      min = Math.min(min, value);
      max = Math.max(max, value);
      // A running mean, since the sum of large values can overflow.
      finite++;
      mean += value / finite - mean / finite;
    } else if (Number.isNaN(value)) {
      nans++;
    }
  }
  if (!finite) min = max = mean = NaN;
  return { min, max, mean, nans, infinities: length - finite - nans };
}
