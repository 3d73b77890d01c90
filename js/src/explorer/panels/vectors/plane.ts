/** The two axes of the scatter plot: projections first, then features. */

import { quantile } from "d3-array";
import { useMemo } from "preact/hooks";
import { markedRow, markerCount, type Places } from "../../../shared/draw/geometry";
import { type Lane, onAxis } from "../../../shared/draw/lane";
import { type Arrows, TYPICAL_ARROW_PX } from "../../../shared/draw/marks";
import { paddedExtent } from "../../../shared/draw/viewport";
import type { Column } from "../../../shared/payload";
import type { Block } from "../../state/payload";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";

export interface Axis extends Column {
  /** Position among the features, or null for a projection. */
  feature: number | null;
  extent: [number, number];
  lane: Lane | null;
  /** Each explainer's attributions along this axis, by name. */
  components: Map<string, Float32Array>;
}

const columnOf = ({ flat, width }: Block, column: number) =>
  flat.filter((_, k) => k % width === column) as Float32Array;

/** The axis at `position`. For a large study a feature is fetched, and undefined meanwhile. */
export function useAxis(
  store: Store,
  position: number,
  side: "x" | "y",
): { axis?: Axis; error?: string } {
  const { projections, features, values: ahead } = store.overview.value!;
  const explainers = store.explainers.value;
  const names = explainers.map(({ name }) => name);
  const feature = position < projections.length ? null : position - projections.length;
  const { answer, error } = useAnswer(
    store,
    "column",
    feature === null || ahead ? null : { feature, names },
  );
  const axis = useMemo(() => {
    const own =
      feature === null
        ? projections[position]!.values
        : ahead
          ? columnOf(ahead, feature)
          : answer?.values;
    if (!own) return undefined;
    const { title, levels } = feature === null ? projections[position]! : features[feature]!;
    const { values, lane } = onAxis({ values: own, levels }, side);
    const along = explainers.map((series, k): [string, Float32Array] => [
      series.name,
      feature === null
        ? series.projections[position]!
        : series.attributions
          ? columnOf(series.attributions, feature)
          : answer!.arrows[k]!,
    ]);
    return {
      title,
      levels,
      values,
      lane,
      feature,
      extent: paddedExtent(values),
      components: new Map(along),
    };
  }, [position, feature, projections, features, ahead, explainers, answer]);
  return { axis, error };
}

/** Scale an explainer's arrows by a high quantile, so that one outlier cannot shrink the rest. */
export function arrowsOn(xAxis: Axis, yAxis: Axis, name: string, places: Places): Arrows | null {
  const [x, y] = [xAxis.components.get(name), yAxis.components.get(name)];
  if (!x || !y) return null;
  const length = (row: number) => Math.hypot(x[row]!, y[row]!);
  const lengths = new Float32Array(markerCount(places)).map((_, k) => length(markedRow(places, k)));
  const typical = quantile(lengths, 0.85) || quantile(lengths, 1) || 1;
  return { x, y, scale: TYPICAL_ARROW_PX / typical };
}
