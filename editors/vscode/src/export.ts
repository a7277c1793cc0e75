// Writes arrays in formats that other programs read.
import { Elements } from "../common/elements";

export function toCsv(dtype: string, bytes: Uint8Array, width: number): Uint8Array {
  const elements = new Elements(dtype, bytes);
  const rows: Buffer[] = [];
  for (let first = 0; first < elements.length; first += width) {
    const cells = Array.from({ length: Math.min(width, elements.length - first) }, (_, column) => elements.text(first + column));
    rows.push(Buffer.from(cells.join(",") + "\n"));
  }
  return Buffer.concat(rows);
}

/** NumPy's format, version 1. The array has two dimensions where the width divides it into whole rows. */
export function toNpy(dtype: string, bytes: Uint8Array, width: number): Uint8Array {
  const { length, type } = new Elements(dtype, bytes);
  const shape = width > 1 && width < length && length % width === 0 ? `${length / width}, ${width}` : `${length},`;
  const description = `{'descr': '<${type.kind}${type.size}', 'fortran_order': False, 'shape': (${shape}), }`;
  const prefix = Buffer.from("\x93NUMPY\x01\x00\x00\x00", "latin1");
  const alignment = 64;
  const headerLength = Math.ceil((prefix.length + description.length + 1) / alignment) * alignment - prefix.length;
  prefix.writeUInt16LE(headerLength, prefix.length - 2);
  return Buffer.concat([prefix, Buffer.from(description.padEnd(headerLength - 1) + "\n"), bytes]);
}
