/** The sheet over the arrows or the beeswarm that takes the pointer and the keyboard. */

import type { TargetedKeyboardEvent, TargetedWheelEvent } from "preact";
import { useState } from "preact/hooks";
import {
  DIRECTIONS,
  insidePolygon,
  nearestRow,
  nextRow,
  type Places,
} from "../../../shared/draw/geometry";
import { type Point, useGestures } from "../../../shared/draw/hooks";
import { panned, type Viewport, WHOLE, zoomed } from "../../../shared/draw/viewport";
import type { Store } from "../../state/store";
import type { Dots } from "./swarm";

export interface Navigation {
  tool: "lasso" | "pan";
  viewport: Viewport;
  move(change: (viewport: Viewport) => Viewport): void;
}

export const ZOOM_STEP = 1.6;
const REACH_PX = 14;

interface StageProps {
  store: Store;
  places: Places;
  /** Without it, the plot neither zooms nor pans. */
  navigation?: Navigation;
  /** Given if a row has a mark in each of several lanes. */
  lanes?: Dots;
  label: string;
}

export function Stage({ store, places, navigation, lanes, label }: StageProps) {
  const [lasso, setLasso] = useState<Point[] | null>(null);
  const [cursor, setCursor] = useState<number>();
  const { width, height } = places;
  const { tool = "lasso", move = () => {} } = navigation ?? {};
  const rowOf = (mark: number) => lanes?.rowOf(mark) ?? mark;

  const hover = (mark: number | undefined) => {
    setCursor(mark);
    store.hover(mark === undefined ? [] : [rowOf(mark)]);
  };
  const step = (mark: number, direction: Point) => {
    if (!(lanes && direction[1])) return nextRow(places, mark, direction) ?? mark;
    return (mark + direction[1] * lanes.perLane + places.x.length) % places.x.length;
  };
  const pick = (mark: number | undefined, toggle: boolean) => {
    const row = mark === undefined ? undefined : rowOf(mark);
    const selection = store.selection.peek();
    if (!toggle) return store.select(row === undefined ? [] : [row]);
    if (row === undefined) return;
    store.select(
      selection.includes(row) ? selection.filter((one) => one !== row) : [...selection, row],
    );
  };

  const gestures = useGestures({
    hover: (at) => hover(at ? nearestRow(places, at, REACH_PX) : undefined),
    click: (at, { shiftKey }) => pick(nearestRow(places, at, REACH_PX), shiftKey),
    drag(path) {
      hover(undefined);
      if (tool === "lasso") return setLasso(path);
      const [[fromX, fromY], [toX, toY]] = path.slice(-2) as [Point, Point];
      move((view) => panned(view, [(fromX - toX) / width, (fromY - toY) / height]));
    },
    drop(path, { shiftKey }) {
      setLasso(null);
      if (tool !== "lasso" || !path) return;
      const kept = shiftKey ? store.selection.peek() : [];
      store.select([...new Set([...kept, ...insidePolygon(places, path).map(rowOf)])]);
    },
  });

  // A plain wheel is left to scroll the notebook. A pinch arrives as a wheel with Ctrl.
  const onWheel = (event: TargetedWheelEvent<HTMLElement>) => {
    if (!(navigation && (event.ctrlKey || event.metaKey))) return;
    event.preventDefault();
    const factor = ZOOM_STEP ** Math.max(-1, Math.min(1, -event.deltaY / 80));
    const box = event.currentTarget.getBoundingClientRect();
    const [across, down] = [event.clientX - box.left, event.clientY - box.top];
    move((view) => zoomed(view, factor, [across / box.width, down / box.height]));
  };

  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>) => {
    if (event.ctrlKey || event.metaKey) return;
    const { key, shiftKey } = event;
    const direction = DIRECTIONS[key];
    const mark = lanes ? cursor : store.hovered.peek()[0];
    if (direction && shiftKey) move((view) => panned(view, [direction[0] / 5, direction[1] / 5]));
    else if (direction && mark !== undefined) hover(step(mark, direction));
    else if (direction) hover(nearestRow(places, [width / 2, height / 2]));
    else if (key === " " || (key === "Enter" && !shiftKey)) pick(mark, key === " ");
    else if (key === "Escape") store.select([]);
    else if (key === "+" || key === "=") move((view) => zoomed(view, ZOOM_STEP));
    else if (key === "-") move((view) => zoomed(view, 1 / ZOOM_STEP));
    else if (key === "0") move(() => WHOLE);
    else return;
    event.preventDefault();
  };

  return (
    <div
      class="xw-stage"
      role="application"
      aria-label={`${label}. Arrow keys move between rows, Enter selects, Space adds${navigation ? ", plus and minus zoom" : ""}.`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: an application handles its own keys
      tabIndex={0}
      data-tool={tool}
      onWheel={onWheel}
      onKeyDown={onKeyDown}
      onBlur={() => hover(undefined)}
      {...gestures}
    >
      <svg width={width} height={height} aria-hidden="true">
        {lasso && <path class="xw-brush" d={`M${lasso.join("L")}Z`} />}
        {lanes && cursor !== undefined && (
          <circle class="xw-cursor" cx={places.x[cursor]} cy={places.y[cursor]} r="5.5" />
        )}
      </svg>
    </div>
  );
}
