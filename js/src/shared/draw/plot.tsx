import type { ComponentChildren } from "preact";
import { BottomAxis, LeftAxis, slantPx, type Tick } from "./axes";
import type { useGestures } from "./hooks";

interface PlotProps {
  label: string;
  /** Size of the plotting area, whose top left corner is the children's origin. */
  width: number;
  height: number;
  margin: { top: number; right: number; bottom: number; left: number };
  x: { title: string; ticks: Tick[] };
  y: { title: string; ticks: Tick[] };
  /** A frame takes the place of the grid lines. */
  framed?: boolean;
  /** Their positions count from outside the margin. */
  gestures?: ReturnType<typeof useGestures>;
  children?: ComponentChildren;
}

/** Two axes around some marks. It draws nothing until it has been given room. */
export function Plot({ label, margin, x, y, framed, gestures, children, ...size }: PlotProps) {
  if (size.width <= 0) return null;
  return (
    <svg
      width={size.width + margin.left + margin.right}
      height={size.height + margin.top + margin.bottom + slantPx(x.ticks)}
      role="img"
      aria-label={label}
      {...gestures}
    >
      <g transform={`translate(${margin.left},${margin.top})`}>
        {framed && <rect class="xw-frame" {...size} />}
        <LeftAxis {...y} {...size} margin={margin.left} grid={!framed} />
        <BottomAxis {...x} {...size} />
        {children}
      </g>
    </svg>
  );
}
