type Tallies = WeakMap<Uint8Array, Uint32Array>;

// A drag meets the same levels again and again. The outer key is the mask.
const tallies = new WeakMap<Uint8Array, Tallies>();
const NO_MASK = new Uint8Array();

/** Counts of the values 0 to 255, among all rows or among those marked in `mask`. */
export function tally(levels: Uint8Array, mask: Uint8Array = NO_MASK): Uint32Array {
  if (!tallies.has(mask)) tallies.set(mask, new WeakMap());
  const known = tallies.get(mask)!;
  if (known.has(levels)) return known.get(levels)!;
  const counts = new Uint32Array(256);
  if (mask === NO_MASK) for (let row = 0; row < levels.length; row++) counts[levels[row]!]!++;
  else for (let row = 0; row < levels.length; row++) counts[levels[row]!]! += mask[row]!;
  known.set(levels, counts);
  return counts;
}

/**
 * Share counts out among `bins` bins of width 1, where count `k` spans `edge(k)` to `edge(k + 1)`.
 * Splitting a count between the bins it overlaps avoids the stripes that rounding would leave.
 */
export function rebin(counts: ArrayLike<number>, edge: (k: number) => number, bins: number) {
  const totals = new Float64Array(bins);
  for (let k = 0; k < counts.length; k++) {
    if (counts[k] === 0) continue;
    const [from, to] = [edge(k), edge(k + 1)];
    for (let bin = Math.floor(from); bin < to; bin++) {
      const overlap = (Math.min(to, bin + 1) - Math.max(from, bin)) / (to - from);
      totals[Math.max(0, Math.min(bins - 1, bin))]! += counts[k]! * overlap;
    }
  }
  return totals;
}

export interface Bar {
  from: number;
  to: number;
  height: number;
}

const tenths = (value: number) => Math.round(10 * value) / 10;

/** An SVG path of bars that stand on `y = base`. Any bar above zero stays visible. */
export function barsPath(bars: Bar[], base: number): string {
  return bars
    .filter(({ height }) => height > 0)
    .map(({ from, to, height }) => {
      const top = base - Math.max(1, height);
      return `M${tenths(from)},${base}V${tenths(top)}H${tenths(to)}V${base}Z`;
    })
    .join("");
}
