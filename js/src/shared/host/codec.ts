/** The browser's half of `_widgets/codec.py`. */

export interface Packed {
  tree: unknown;
  buffers: ArrayBufferView[];
}

const ARRAY_TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

interface ArrayReference {
  $buffer: number;
  dtype: keyof typeof ARRAY_TYPES;
  shape: [number] | [number, number];
}

function readArray({ dtype, shape }: ArrayReference, view: ArrayBufferView) {
  // A view may start anywhere in a larger message, while a typed array must be aligned.
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
  const flat = new ARRAY_TYPES[dtype](bytes.buffer);
  if (shape.length === 1) return flat;
  const [rows, columns] = shape;
  return Array.from({ length: rows }, (_, row) =>
    flat.subarray(row * columns, (row + 1) * columns),
  );
}

type Vector = InstanceType<(typeof ARRAY_TYPES)[keyof typeof ARRAY_TYPES]>;

interface WithGaps {
  $at: Uint32Array;
  values: Vector | Vector[];
  length: number;
}

function spread({ $at, values, length }: WithGaps): unknown {
  if (Array.isArray(values)) return values.map((one) => spread({ $at, values: one, length }));
  const whole = new (values.constructor as new (length: number) => Vector)(length);
  for (let k = 0; k < $at.length; k++) whole[$at[k]!] = values[k]!;
  return whole;
}

/** Rebuild a payload. A vector becomes a typed array, and a matrix a list of them. */
export function unpack({ tree, buffers }: Packed): unknown {
  const visit = (node: unknown): unknown => {
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return node.map(visit);
    if ("$buffer" in node) {
      const reference = node as ArrayReference;
      return readArray(reference, buffers[reference.$buffer]!);
    }
    const read = Object.fromEntries(Object.entries(node).map(([key, one]) => [key, visit(one)]));
    return "$at" in node ? spread(read as unknown as WithGaps) : read;
  };
  return visit(tree);
}
