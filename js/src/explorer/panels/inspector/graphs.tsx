/** Graphs side by side in one layout, with each node coloured by its attribution. */

import { extent, max } from "d3-array";
import { byPart, CHANGE, HeatKey, MarkKey, useShade, withMargin } from "./marks";
import type { Graph } from "./payload";
import type { ViewProps } from "./sides";

const SIZE = 300;
const MOST_LABELLED = 40;

export function Graphs(props: ViewProps) {
  const { sides, difference } = props;
  const graphs = sides.map((side) => side.drawing as Graph);
  const { values, margins, change, peak } = byPart(props);
  const shade = useShade(peak);
  const most = max(graphs, ({ labels }) => labels.length) ?? 1;
  const radius = Math.max(2.5, Math.min(13, 55 / Math.sqrt(most)));
  const [left = 0, right = 0] = extent(graphs.flatMap(({ x }) => x));
  const [bottom = 0, top = 0] = extent(graphs.flatMap(({ y }) => y));
  const pad = radius + 6;
  const scale = (SIZE - 2 * pad) / (Math.max(right - left, top - bottom) || 1);
  const box = `0 0 ${SIZE} ${(top - bottom) * scale + 2 * pad}`;
  const at = (side: number, k: number): [number, number] => [
    SIZE / 2 + (graphs[side]!.x[k]! - (left + right) / 2) * scale,
    pad + (top - graphs[side]!.y[k]!) * scale,
  ];
  const edge = (side: number, k: number, gone = false) => {
    const [from, to] = graphs[side]!.edges[k]!;
    const [[x, y], [u, v]] = [at(side, from), at(side, to)];
    const turn = (Math.atan2(v - y, u - x) * 180) / Math.PI;
    const head = `translate(${u} ${v}) rotate(${turn}) translate(${-radius - 1})`;
    return (
      <g class="xw-edge" data-differs={difference?.edges[side]?.includes(k)} data-gone={gone}>
        {from === to ? (
          <circle cx={x} cy={y - radius} r={5} />
        ) : (
          <line x1={x} y1={y} x2={u} y2={v} />
        )}
        {graphs[side]!.directed && from !== to && <path d="M0 0L-7 3V-3Z" transform={head} />}
      </g>
    );
  };
  const node = (side: number, k: number, value: number, margin?: number) => {
    const label = graphs[side]!.labels[k]!;
    return (
      <g
        class="xw-node"
        transform={`translate(${at(side, k).join()})`}
        data-differs={difference?.marked[side]?.includes(k)}
      >
        <title>{`${label}: ${withMargin(value, margin)}`}</title>
        <circle r={radius} fill={shade(value)} />
        {most <= MOST_LABELLED && <text>{label.length > 4 ? `${label.slice(0, 3)}…` : label}</text>}
      </g>
    );
  };
  return (
    <>
      <div class="xw-graphs">
        {sides.map(({ name, card }, side) => (
          <div key={name}>
            {card}
            <svg viewBox={box} role="img" aria-label={name}>
              {graphs[side]!.edges.map((_, k) => edge(side, k))}
              {values[side]!.map((value, k) => node(side, k, value, margins[side]![k]))}
            </svg>
          </div>
        ))}
        {change && (
          <div>
            <div class="xw-change-card">{CHANGE}</div>
            <svg viewBox={box} role="img" aria-label={CHANGE}>
              {difference!.edges[0]!.map((k) => edge(0, k, true))}
              {graphs[1]!.edges.map((_, k) => edge(1, k))}
              {difference!.places.map(([a, b], k) =>
                node(b < 0 ? 0 : 1, b < 0 ? a : b, change[k]!),
              )}
            </svg>
          </div>
        )}
      </div>
      <div class="xw-keys">
        <HeatKey peak={peak} />
        <MarkKey>{difference?.summary}</MarkKey>
      </div>
    </>
  );
}
