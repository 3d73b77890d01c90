import { afterEach, expect, test, vi } from "vitest";
import { unpack } from "../src/shared/host/codec";
import { SAVE_DELAY_MS, traitSync } from "../src/shared/host/trait-sync";

afterEach(() => {
  vi.useRealTimers();
});

test("arrays are read from the middle of a message, and matrices row by row", () => {
  const message = new Uint8Array(3 + 48);
  message.set(new Uint8Array(new Float64Array([1, 2, 3, 4, Number.NaN, 6]).buffer), 3);
  const tree = { list: [{ $buffer: 0, dtype: "float64", shape: [2, 3] }, null, "text"] };
  expect(unpack({ tree, buffers: [new DataView(message.buffer, 3, 48)] })).toEqual({
    list: [[new Float64Array([1, 2, 3]), new Float64Array([4, Number.NaN, 6])], null, "text"],
  });
});

test("values sent for some rows are read back with zeros for the others", () => {
  const buffers = [new Uint32Array([1, 3]), new Uint8Array([5, 6, 7, 8])];
  const $at = { $buffer: 0, dtype: "uint32", shape: [2] };
  const values = { $buffer: 1, dtype: "uint8", shape: [2, 2] };
  expect(unpack({ tree: { $at, values, length: 4 }, buffers })).toEqual([
    new Uint8Array([0, 5, 0, 6]),
    new Uint8Array([0, 7, 0, 8]),
  ]);
});

test("a drag shows at once, is saved once, and outlasts an old echo", () => {
  vi.useFakeTimers();
  const saved: number[] = [];
  const shown: unknown[] = [];
  let r = 1;
  let changed = () => {};
  const model = {
    get: () => r,
    set(_name: string, value: number) {
      r = value;
      changed();
    },
    on(_event: string, listener: () => void) {
      changed = listener;
    },
    save_changes: () => saved.push(r),
  };
  const sync = traitSync<{ r: number }>(model as never);
  sync.watchTrait("r", (value) => shown.push(value));
  sync.setTrait("r", 2);
  sync.setTrait("r", 3);
  model.set("r", 1.5);
  expect([shown, saved]).toEqual([[1, 2, 3], []]);

  vi.advanceTimersByTime(SAVE_DELAY_MS);
  model.set("r", 7);
  expect([shown, saved]).toEqual([[1, 2, 3, 7], [3]]);
});
