/** Where a beeswarm's dots lie, and its marks. Dot `lane * perLane + k` is of the kth row. */

import { greatest, range } from "d3-array";
import type { Colouring } from "../../../shared/draw/colouring";
import type { Places } from "../../../shared/draw/geometry";
import { drawLinks, drawPoints, type Paint } from "../../../shared/draw/marks";
import type { Theme } from "../../../shared/draw/theme";
import type { Swarm } from "../../state/payload";

type Context = CanvasRenderingContext2D;

// Shades are as in `_views/beeswarm.py`.
const RAMP = 5;
const CATEGORIES = [4, 1, 3, 5];
const HALF_LANE = 0.4;
// Round dots take a frame for each few thousand, so more are written straight into the pixels.
const MOST_ROUND_DOTS = 25_000;

export interface Dots extends Places {
  lanes: number;
  perLane: number;
  rowOf(dot: number): number;
  /** A row's dot in each lane; none if it is not drawn. */
  lineOf(row: number): number[];
  /** Something known of each row, for each dot. */
  byDot(byRow: ArrayLike<number>): Uint32Array;
}

export function placeDots({ lanes, rows }: Swarm, width: number, height: number): Dots {
  const perLane = lanes[0]!.places.length;
  const [x, y] = [0, 1].map(() => new Float32Array(lanes.length * perLane)) as [
    Float32Array,
    Float32Array,
  ];
  lanes.forEach(({ places, offsets }, lane) => {
    for (let k = 0; k < perLane; k++) {
      x[lane * perLane + k] = (places[k]! / 65535) * width;
      y[lane * perLane + k] =
        ((lane + 0.5 + (HALF_LANE * offsets[k]!) / 127) * height) / lanes.length;
    }
  });
  const slots = rows && new Map(Array.from(rows, (row, k) => [row, k]));
  return {
    ...{ x, y, width, height, perLane },
    lanes: lanes.length,
    rowOf: (dot) => rows?.[dot % perLane] ?? dot % perLane,
    lineOf(row) {
      const k = slots ? slots.get(row) : row;
      return k === undefined ? [] : lanes.map((_, lane) => lane * perLane + k);
    },
    byDot(byRow) {
      const [own, all] = [rows ? rows.map((row) => byRow[row]!) : byRow, new Uint32Array(x.length)];
      for (let start = 0; start < all.length; start += perLane) all.set(own, start);
      return all;
    },
  };
}

export const categoryColour = (theme: Theme, k: number) => theme.classes[CATEGORIES[k]!]!;

/** Each dot by the value of its lane's feature. */
export function byValue(theme: Theme, { lanes }: Swarm): Colouring {
  const groups = new Uint8Array(lanes.length * lanes[0]!.shades.length);
  for (const [k, { shades }] of lanes.entries()) groups.set(shades, k * shades.length);
  const colour = (shade: number) =>
    shade >= RAMP
      ? theme.sequential((shade - RAMP) / (255 - RAMP))
      : shade > 0
        ? categoryColour(theme, shade - 1)
        : theme.muted;
  const greys = lanes.filter(({ shades }) => shades.includes(0));
  const meanings = new Set(greys.map(({ levels }) => (levels.length ? "other" : "missing")));
  const hasNumbers = lanes.some(({ levels }) => levels.length === 0);
  return {
    groups,
    styles: range(256).map((shade) => ({ colour: colour(shade), shape: 0, size: 1 })),
    labels: meanings.size ? [[...meanings].sort().join(" or ")] : [],
    ramp: hasNumbers ? { title: "Value", low: "low", high: "high" } : undefined,
  };
}

/** With `often`, the colours change in a drag. */
export function drawDots(
  context: Context,
  dots: Dots,
  paint: Paint,
  selected: Uint32Array | null,
  often: boolean,
) {
  if (often || dots.x.length > MOST_ROUND_DOTS)
    return drawPoints(context, dots, paint, selected, "transparent");
  const radius = dots.perLane > 600 ? 1.5 : dots.perLane > 150 ? 1.9 : 2.5;
  for (const onTop of selected ? [0, 1] : [1]) {
    context.globalAlpha = onTop ? 0.9 : 0.1;
    for (let dot = 0; dot < dots.x.length; dot++) {
      if (selected && selected[dot] !== onTop) continue;
      context.fillStyle = paint.styles[paint.groups[dot]!]!.colour;
      context.beginPath();
      context.arc(dots.x[dot]!, dots.y[dot]!, radius, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

function trace(context: Context, { x, y }: Dots, line: number[]) {
  context.beginPath();
  for (const dot of line) context.lineTo(x[dot]!, y[dot]!);
}

/** Rows as lines across the lanes. The gap between two is filled; the second's dots are hollow. */
export function drawRows(context: Context, dots: Dots, rows: number[], ink: string, paper: string) {
  const lines = [...new Set(rows)].map(dots.lineOf).filter((line) => line.length > 0);
  context.strokeStyle = context.fillStyle = ink;
  context.lineJoin = "round";
  if (lines.length === 2) {
    context.globalAlpha = 0.13;
    trace(context, dots, [...lines[0]!, ...[...lines[1]!].reverse()]);
    context.fill();
  }
  const few = lines.length <= 2;
  context.globalAlpha = few ? 1 : 1.4 / Math.sqrt(lines.length);
  context.lineWidth = few ? 1.5 : 1;
  lines.forEach((line, k) => {
    trace(context, dots, line);
    context.stroke();
    context.fillStyle = k ? paper : ink;
    for (const dot of few ? line : []) {
      context.beginPath();
      context.arc(dots.x[dot]!, dots.y[dot]!, 2.4, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  });
}

/** Join each pair in the lane where its rows part the most. */
export function drawPartings(context: Context, dots: Dots, pairs: { i: number; j: number }[]) {
  const links = pairs.flatMap((pair) => {
    const [one, other] = [dots.lineOf(pair.i), dots.lineOf(pair.j)];
    const inEachLane = other.length ? one.map((i, lane) => ({ i, j: other[lane]! })) : [];
    return greatest(inEachLane, ({ i, j }) => Math.abs(dots.x[i]! - dots.x[j]!)) ?? [];
  });
  context.globalAlpha = Math.min(0.7, 1.5 / Math.sqrt(links.length));
  drawLinks(context, dots, links);
}

/** Write a text beside each of a row's dots, on the side that is away from the other row's. */
export function drawValues(
  context: Context,
  dots: Dots,
  [row, other]: number[],
  texts: string[],
  { ink, paper }: Theme,
) {
  const away = other === undefined ? [] : dots.lineOf(other);
  Object.assign(context, { fillStyle: ink, strokeStyle: paper, lineWidth: 3.5, globalAlpha: 1 });
  context.font = `600 10.5px ${getComputedStyle(context.canvas).fontFamily}`;
  dots.lineOf(row!).forEach((dot, lane) => {
    const [text, x] = [texts[lane]!, dots.x[dot]!];
    const { width } = context.measureText(text);
    const gap = x - (dots.x[away[lane]!] ?? -1);
    const leftward = gap < 0 || (gap === 0 && row! < other!) || x + 7 + width > dots.width;
    const start = leftward && x - 7 - width > 0 ? x - 7 - width : x + 7;
    const middle = ((lane + 0.5) * dots.height) / dots.lanes + 3.5;
    context.strokeText(text, start, middle);
    context.fillText(text, start, middle);
  });
}
