/** The two charts take the height that the rest of the first screen leaves them. */

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTheme } from "../shared/draw/theme";

const [LEAST, USUAL, MOST] = [110, 230, 320];
// What JupyterLab's own bars take of a window, and a little air.
const HOST_PX = 134;
const SMALLEST_WINDOW_PX = 720;
// A key that wraps in mid-drag must not make the charts pump.
const SLACK_PX = 20;

export const ChartHeight = createContext(USUAL);
export const useChartHeight = () => useContext(ChartHeight);

/** Returns a ref for a child of the widget's root, and the height for its charts. */
export function useFit() {
  const ref = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(USUAL);
  const { zoom } = useTheme();
  useLayoutEffect(() => {
    const root = ref.current!.closest<HTMLElement>(".xw")!;
    const fit = () => {
      const box = root.getBoundingClientRect();
      const ends = [...root.querySelectorAll(".xw-curves .xw-legend, .xw-vectors .xw-field-key")];
      const charts = [...root.querySelectorAll<HTMLElement>(".xw-curves, .xw-vectors")];
      if (box.width === 0 || ends.length === 0 || !root.querySelector(".xw-axis")) return;
      if (charts.some(({ offsetTop }) => offsetTop !== charts[0]!.offsetTop))
        return setHeight(USUAL);
      const bottom = Math.max(...ends.map((one) => one.getBoundingClientRect().bottom));
      const used = ((bottom - box.top) * root.offsetWidth) / box.width;
      const spare = Math.floor((Math.max(SMALLEST_WINDOW_PX, innerHeight) - HOST_PX) / zoom - used);
      if (spare < 0 || spare > SLACK_PX) setHeight(Math.max(LEAST, Math.min(MOST, height + spare)));
    };
    let frame = 0;
    const soon = () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(fit);
    };
    const observer = new ResizeObserver(soon);
    observer.observe(root);
    addEventListener("resize", soon);
    return () => {
      cancelAnimationFrame(frame);
      observer.disconnect();
      removeEventListener("resize", soon);
    };
  }, [height, zoom]);
  return [ref, height] as const;
}
