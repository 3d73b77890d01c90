/** A plot whose axes stand still during a drag, with canvases that lie over its SVG marks. */

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import {
  BottomAxis,
  columnTicks,
  LeftAxis,
  logTicks,
  type Scale,
  slantPx,
} from "../../shared/draw/axes";
import type { Lane } from "../../shared/draw/lane";

interface Side {
  title: string;
  scale: Scale;
  /** Pixels between ticks. */
  gap: number;
  levels?: string[] | null;
  lane?: Lane | null;
}

interface LayeredPlotProps {
  /** Without it, the plot is hidden from screen readers. */
  label?: string;
  margin: { top: number; right: number; left: number };
  x: Side;
  y: Side;
  grid?: boolean;
  class?: string;
  layers?: ComponentChildren;
  children?: ComponentChildren;
}

export const AXIS_PX = 38;
export const CATEGORY_LETTERS = 20;

const ticksOf = ({ scale, gap, ...column }: Side) =>
  "base" in scale ? logTicks(scale, gap) : columnTicks(column, scale, gap, CATEGORY_LETTERS);

export function LayeredPlot({
  label,
  margin,
  x,
  y,
  grid,
  layers,
  children,
  ...rest
}: LayeredPlotProps) {
  const { top, right, left } = margin;
  const box = { width: Math.max(...x.scale.range()), height: Math.max(...y.scale.range()) };
  const across = useMemo(() => ticksOf(x), [x.scale]);
  const axes = useMemo(
    () => (
      <>
        <LeftAxis ticks={ticksOf(y)} title={y.title} margin={left} grid={grid} {...box} />
        <BottomAxis ticks={across} title={x.title} {...box} />
      </>
    ),
    [x.scale, x.title, y.scale, y.title, left],
  );
  const place = `left:${left}px;top:${top}px;width:${box.width}px;height:${box.height}px`;
  return (
    <>
      {layers && (
        <div class="xw-layers" style={place}>
          {layers}
        </div>
      )}
      <svg
        class={rest.class}
        width={left + box.width + right}
        height={top + box.height + AXIS_PX + slantPx(across)}
        role="img"
        aria-label={label}
        aria-hidden={!label}
      >
        <g transform={`translate(${left},${top})`}>
          {axes}
          {children}
        </g>
      </svg>
    </>
  );
}
