/** Questions about where marks lie on the screen. */

import { polygonContains } from "d3-polygon";
import type { Point } from "./hooks";

/** Screen positions of all rows in a plotting area of the given size. */
export interface Places {
  x: Float32Array;
  y: Float32Array;
  width: number;
  height: number;
  /** The rows that have a marker, if not all do. */
  drawn?: Uint32Array | null;
}

/** How many rows have a marker, and which the kth of them is. */
export const markerCount = ({ x, drawn }: Places) => (drawn ?? x).length;
export const markedRow = ({ drawn }: Places, k: number) => (drawn ? drawn[k]! : k);

export function visibleRows(places: Places): number[] {
  const found = rowsWhere(markerCount(places), (k) => isVisible(places, markedRow(places, k)));
  return found.map((k) => markedRow(places, k));
}

export function isVisible({ x, y, width, height }: Places, row: number): boolean {
  return x[row]! >= 0 && x[row]! <= width && y[row]! >= 0 && y[row]! <= height;
}

export function rowsWhere(rows: number, test: (row: number) => boolean): number[] {
  const found: number[] = [];
  for (let row = 0; row < rows; row++) if (test(row)) found.push(row);
  return found;
}

export function insidePolygon({ x, y }: Places, polygon: Point[]): number[] {
  return rowsWhere(x.length, (row) => polygonContains(polygon, [x[row]!, y[row]!]));
}

function cheapest(places: Places, [x, y]: Point, cost: (dx: number, dy: number) => number) {
  let best: number | undefined;
  let lowest = Number.POSITIVE_INFINITY;
  for (let k = 0; k < markerCount(places); k++) {
    const row = markedRow(places, k);
    const price = cost(places.x[row]! - x, places.y[row]! - y);
    if (price < lowest && isVisible(places, row)) [best, lowest] = [row, price];
  }
  return best;
}

export function nearestRow(places: Places, at: Point, reach = Number.POSITIVE_INFINITY) {
  return cheapest(places, at, (dx, dy) => {
    const squared = dx * dx + dy * dy;
    return squared <= reach * reach ? squared : Number.POSITIVE_INFINITY;
  });
}

export const DIRECTIONS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The row that an arrow key leads to: ahead, and preferably straight ahead. */
export function nextRow(places: Places, from: number, [towardX, towardY]: Point) {
  return cheapest(places, [places.x[from]!, places.y[from]!], (dx, dy) => {
    const ahead = dx * towardX + dy * towardY;
    return ahead > 0 ? ahead + 2 * Math.abs(dx * towardY - dy * towardX) : Number.POSITIVE_INFINITY;
  });
}

/** Thin `rows`, earliest first, until squares of side `gap` around them no longer overlap. */
export function spaceOut({ x, y }: Places, rows: Iterable<number>, gap: number): number[] {
  const stride = 1 << 12;
  const around = [-1, 0, 1].flatMap((down) => [-1, 0, 1].map((right) => down * stride + right));
  const taken = new Map<number, number>();
  for (const row of rows) {
    const cell = Math.floor(y[row]! / gap) * stride + Math.floor(x[row]! / gap);
    const crowded =
      taken.has(cell) ||
      around.some((offset) => {
        const other = taken.get(cell + offset);
        if (other === undefined) return false;
        return Math.abs(x[other]! - x[row]!) < gap && Math.abs(y[other]! - y[row]!) < gap;
      });
    if (!crowded) taken.set(cell, row);
  }
  return [...taken.values()];
}
