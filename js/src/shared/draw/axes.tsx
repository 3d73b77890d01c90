// Ticks have no transform, and marks use fill-opacity and not opacity: either would add a paint
// group, and the browser sorts all groups anew on each step of a slider.

import { max, pairs, range } from "d3-array";
import type { ScaleContinuousNumeric } from "d3-scale";
import { brief, MISSING } from "./format";
import type { Lane } from "./lane";

export type Scale = ScaleContinuousNumeric<number, number>;

export interface Tick {
  at: number;
  label: string;
  /** Where a line across the plot sets this tick's rows apart. */
  rule?: number;
  /** Whether it names a category, and so cannot be read off its neighbours. */
  named?: boolean;
}

export function linearTicks(scale: Scale, spacing: number): Tick[] {
  const [start = 0, end = 0] = scale.range();
  const wanted = Math.max(2, Math.abs(end - start) / spacing);
  const write = scale.tickFormat(wanted);
  return scale.ticks(wanted).map((value) => {
    const label = write(value);
    return { at: scale(value), label: label.length > 7 ? brief(value, 4) : label };
  });
}

/** Powers of ten: fewer when they would crowd, and with steps between when there is room. */
export function logTicks(scale: Scale, spacing: number): Tick[] {
  const [low = 1, high = 10] = scale.domain();
  const decade = Math.abs(scale(10 * low) - scale(low));
  if (high / low < 4)
    return scale
      .ticks(3)
      .filter((_, k) => k % 2 === 0)
      .map(tickOn(scale));
  const steps = decade > 3.3 * spacing ? [1, 2, 5] : decade > 2.1 * spacing ? [1, 3] : [1];
  const stride = Math.ceil(spacing / decade);
  return range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)) + 1)
    .filter((power) => power % stride === 0)
    .flatMap((power) => steps.map((step) => Number(`${step}e${power}`)))
    .filter((value) => value >= low && value <= high)
    .map(tickOn(scale));
}

const tickOn = (scale: Scale) => (value: number) => ({ at: scale(value), label: brief(value) });

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, Math.max(1, length - 1))}…` : text;
}

interface AxisProps {
  ticks: Tick[];
  title: string;
  /** Size of the plotting area, whose top left corner is the origin. */
  width: number;
  height: number;
}

// Roughly the width of a character on an axis, and the height of a line.
export const CHARACTER_PX = 6.5;
export const LINE_PX = 11;
// A title may reach this far past the ends of its axis, taken together.
const OVERHANG_PX = 30;

function collide(ticks: Tick[]): boolean {
  return pairs(ticks).some(
    ([one, next]) =>
      Math.abs(next.at - one.at) < (CHARACTER_PX * (one.label.length + next.label.length + 1)) / 2,
  );
}

/** The further room that a bottom axis needs, where its categories are too close to stand level. */
export function slantPx(ticks: Tick[]): number {
  if (!(ticks[0]?.named && collide(ticks))) return 0;
  return Math.round(0.75 * CHARACTER_PX * max(ticks, ({ label }) => label.length)!);
}

/** Every second or third number, or fewer, until none touches the next. */
export function withRoom(ticks: Tick[], stride = 1): Tick[] {
  const kept = ticks.filter((_, k) => k % stride === 0);
  return collide(kept) ? withRoom(ticks, stride + 1) : kept;
}

export function BottomAxis({ ticks, title, width, height }: AxisProps) {
  const slant = slantPx(ticks);
  return (
    <g class="xw-axis" transform={`translate(0,${height})`} text-anchor="middle">
      {(slant ? ticks : withRoom(ticks)).map(({ at, label, rule }) => (
        <g key={at}>
          <line x1={at} x2={at} y2="4" />
          {rule !== undefined && <line x1={rule} x2={rule} y2={-height} stroke-dasharray="2 3" />}
          {slant ? (
            <text transform={`translate(${at + 3},12) rotate(-55)`} text-anchor="end">
              {label}
            </text>
          ) : (
            <text x={at} y="16">
              {label}
            </text>
          )}
        </g>
      ))}
      <line x2={width} />
      <text class="xw-axis-title" x={width / 2} y={33 + slant}>
        {shorten(title, Math.floor((width + OVERHANG_PX) / CHARACTER_PX))}
      </text>
    </g>
  );
}

type LeftAxisProps = AxisProps & { margin: number; grid?: boolean };

export function LeftAxis({ ticks, title, width, height, grid, margin }: LeftAxisProps) {
  return (
    <g class="xw-axis">
      {ticks.map(({ at, label, rule }) => (
        <g key={at}>
          <line class={grid ? "xw-gridline" : undefined} x2={grid ? width : -4} y1={at} y2={at} />
          {rule !== undefined && <line x2={width} y1={rule} y2={rule} stroke-dasharray="2 3" />}
          <text x="-7" y={at} dy="0.34em" text-anchor="end">
            {label}
          </text>
        </g>
      ))}
      <text
        class="xw-axis-title"
        text-anchor="middle"
        transform={`translate(${11 - margin},${height / 2}) rotate(-90)`}
      >
        {shorten(title, Math.floor((height + OVERHANG_PX) / CHARACTER_PX))}
      </text>
    </g>
  );
}

function laneTicks(lane: Lane, scale: Scale, spacing: number): Tick[] {
  const [at, rule] = [scale(lane.at), scale(lane.edge)];
  const inView = (place: number) => place >= 0 && place <= Math.max(...scale.range());
  const numbers = linearTicks(scale, spacing).filter((tick) => scale.invert(tick.at) > lane.edge);
  if (!inView(at)) return numbers;
  const clear = numbers.filter((tick) => Math.abs(tick.at - at) > spacing / 2);
  return [{ at, label: MISSING, rule: inView(rule) ? rule : undefined }, ...clear];
}

/** Ticks for a column: its categories, cut to `letters`, or else round numbers. */
export function columnTicks(
  { levels, lane }: { levels?: string[] | null; lane?: Lane | null },
  scale: Scale,
  spacing: number,
  letters: number,
) {
  if (lane) return laneTicks(lane, scale, spacing);
  if (!levels) return linearTicks(scale, spacing);
  const end = Math.max(...scale.range());
  const ticks: Tick[] = [];
  levels.forEach((level, code) => {
    const at = scale(code);
    const crowded = Math.abs(at - (ticks.at(-1)?.at ?? Infinity)) < LINE_PX;
    // A category that no row has comes with no name.
    if (level && !crowded && at >= 0 && at <= end)
      ticks.push({ at, label: shorten(level, letters), named: true });
  });
  return ticks;
}
