import { useWidth } from "../../shared/draw/hooks";

export const MARGIN = { left: 52, right: 10, top: 8, bottom: 38 };

/** The frame of the two charts that stand side by side, so that their axes line up. */
export function usePlot() {
  const [ref, outer] = useWidth();
  const height = 270;
  return {
    ref,
    size: { width: outer - MARGIN.left - MARGIN.right, height },
    svg: { width: outer, height: height + MARGIN.top + MARGIN.bottom },
    origin: `translate(${MARGIN.left},${MARGIN.top})`,
  };
}
