/** The chart that every check draws with. */

import { extent, zip } from "d3-array";
import { scaleLinear, scaleLog } from "d3-scale";
import { line } from "d3-shape";
import type { ComponentChildren } from "preact";
import type { Scale } from "../../shared/draw/axes";
import { type Point, useGestures, useWidth } from "../../shared/draw/hooks";
import { symbolPath } from "../../shared/draw/symbols";
import { AXIS_PX, LayeredPlot } from "../panels/layered-plot";
import type { Curve } from "./results";

interface Axis {
  title: string;
  domain: number[];
  log?: boolean;
}

export interface Line {
  points: Point[];
  colour: string;
  width?: number;
  dashed?: boolean;
  /** Markers, of `shape`. A large one is ringed too. */
  marks?: { at: Point; large?: boolean }[];
  shape?: number;
}

/** A labelled line across the chart. Upright labels are stacked by `level`, so that none collide. */
interface Rule {
  x?: number;
  y?: number;
  label: string;
  level?: number;
  dashed?: boolean;
}

interface ChartProps {
  label: string;
  height: number;
  x: Axis;
  y: Axis;
  lines?: Line[];
  rules?: Rule[];
  onDrag?(x: number): void;
  /** Laid over the plotting area. */
  children?(x: Scale, y: Scale, width: number): ComponentChildren;
}

const MARGIN = { top: 8, right: 14, left: 58 };

export const pointsOf = ([x, y]: Curve) => zip(x, y) as Point[];

/** The range of the positive values, widened by a factor, for a log axis. */
export function logDomain(values: Iterable<number>, room = 1.4): Point {
  const [low = 1, high = 1] = extent([...values].filter((one) => one > 0 && one < Infinity));
  return [low / room, high * room];
}

const scaleOf = ({ log, domain }: Axis, range: Point): Scale =>
  log ? scaleLog(domain, range) : scaleLinear(domain, range);

export function Chart(props: ChartProps) {
  const { height, lines = [], rules = [], onDrag, children } = props;
  const [ref, width] = useWidth(MARGIN);
  // Lines stop at the edge, which also puts zero at the foot of a log axis.
  const x = scaleOf(props.x, [0, width]).clamp(!children);
  const y = scaleOf(props.y, [height, 0]).clamp(!children);
  const known = ([across, up]: Point) => !Number.isNaN(across + up);
  const trace = line<Point>(
    ([across]) => x(across),
    ([, up]) => y(up),
  ).defined(known);
  const moveTo = ([across]: Point) => onDrag?.(x.invert(across));
  const gestures = useGestures({ click: moveTo, drag: (path) => moveTo(path.at(-1)!) });
  const placed = rules
    .filter((rule) => Number.isFinite(rule.x ?? rule.y))
    .map((rule) => {
      const upright = rule.x !== undefined;
      return { ...rule, upright, place: upright ? x(rule.x!) : y(rule.y!) };
    });
  const overruns = ({ place, label }: (typeof placed)[number]) => place > width - 7 * label.length;
  // Labels keep to one side of their lines where they can, or neighbours would read as swapped.
  const leftward = placed.some((rule) => rule.upright && overruns(rule));
  return (
    <div ref={ref} class="xw-field" style={{ height: `${height + MARGIN.top + AXIS_PX}px` }}>
      {width > 0 && (
        <LayeredPlot
          label={props.label}
          margin={MARGIN}
          x={{ title: props.x.title, scale: x, gap: 62 }}
          y={{ title: props.y.title, scale: y, gap: props.y.log ? 34 : 50 }}
          grid
          layers={children?.(x, y, width)}
        >
          {lines.map(({ points, colour, width = 1.8, dashed, marks, shape = 0 }, k) => (
            <g key={k} class="xw-curve" stroke={colour} fill="none">
              <path
                d={trace(points) ?? ""}
                stroke-width={width}
                stroke-dasharray={dashed ? "5 4" : undefined}
              />
              {marks?.map(
                ({ at, large }) =>
                  known(at) && (
                    <g key={at[0]} transform={`translate(${x(at[0])},${y(at[1])})`}>
                      <path d={symbolPath(shape, 46)} fill={colour} stroke="none" />
                      {large && <circle r="9" stroke-width="1.5" />}
                    </g>
                  ),
              )}
            </g>
          ))}
          {placed.map(({ label, place, upright, dashed }) => (
            <path
              key={label}
              class="xw-rule"
              d={upright ? `M${place},0V${height}` : `M0,${place}H${width}`}
              stroke-dasharray={dashed ? "3 3" : undefined}
            />
          ))}
          {placed.map(({ label, place, upright, level = 0 }) => {
            const flipped = !upright || (leftward && place > 7 * label.length);
            return (
              <text
                key={label}
                class="xw-rule-label"
                x={upright ? place + (flipped ? -5 : 5) : width}
                y={upright ? height - 6 - 14 * level : place - 4}
                text-anchor={flipped ? "end" : "start"}
              >
                {label}
              </text>
            );
          })}
          {onDrag && <rect class="xw-lam-handle" width={width} height={height} {...gestures} />}
        </LayeredPlot>
      )}
    </div>
  );
}
