/** Charts take the height that the rest of one screen leaves them, under their sliders. */

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTheme } from "./theme";

// What JupyterLab's own bars take of a window, and a little air.
const HOST_PX = 134;
const SMALLEST_WINDOW_PX = 720;
// A key that wraps in mid-drag must not make the charts pump.
const SLACK_PX = 20;
// In a narrower widget, charts stand one above the other, and no height would fit them all.
const NARROW_PX = 720;
// Sliders in a widget of their own count as just above, if only a short cell lies between.
const CELL_PX = 120;

export const ChartHeight = createContext(0);
export const useChartHeight = () => useContext(ChartHeight);

export interface Fitting {
  heights: [least: number, usual: number, most: number];
  /** Selects the charts, of which the first row is fitted. */
  charts: string;
  /** Selects, in a chart, what must still be on the screen. */
  ends: string;
}

/** Returns a ref for a child of the widget's root, and the height for its charts. */
export function useFit({ heights: [least, usual, most], ...find }: Fitting, sliders?: Element) {
  const ref = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(usual);
  const { zoom } = useTheme();
  useLayoutEffect(() => {
    const root = ref.current!.closest<HTMLElement>(".xw")!;
    const fit = () => {
      const box = root.getBoundingClientRect();
      const charts = [...root.querySelectorAll<HTMLElement>(find.charts)];
      const row = charts.filter(({ offsetTop }) => offsetTop === charts[0]!.offsetTop);
      const ends = row.flatMap((chart) => [...chart.querySelectorAll(find.ends)]);
      if (box.width === 0 || ends.length === 0 || !root.querySelector(".xw-axis")) return;
      if (row.length < charts.length && root.offsetWidth < NARROW_PX) return setHeight(usual);
      const bottom = Math.max(...ends.map((one) => one.getBoundingClientRect().bottom));
      const used = ((bottom - box.top + above(box, sliders)) * root.offsetWidth) / box.width;
      const spare = Math.floor((Math.max(SMALLEST_WINDOW_PX, innerHeight) - HOST_PX) / zoom - used);
      if (spare < 0 || spare > SLACK_PX) setHeight(Math.max(least, Math.min(most, height + spare)));
    };
    let frame = 0;
    const soon = () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(fit);
    };
    const observer = new ResizeObserver(soon);
    for (const one of sliders ? [root, sliders] : [root]) observer.observe(one);
    addEventListener("resize", soon);
    return () => {
      cancelAnimationFrame(frame);
      observer.disconnect();
      removeEventListener("resize", soon);
    };
  }, [height, zoom, sliders]);
  return [ref, height] as const;
}

/** How much of the screen the sliders take, where they are another widget. */
function above({ top }: DOMRect, sliders?: Element): number {
  if (!sliders) return 0;
  const { bottom, height } = sliders.getBoundingClientRect();
  return height + (top > bottom && top - bottom < CELL_PX ? top - bottom : 0);
}
