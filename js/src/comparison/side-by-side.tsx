/** A column for each chosen model: its curve above its field of vectors, all on the same axes. */

import { extent } from "d3-array";
import { useMemo, useState } from "preact/hooks";
import { byOutcome, type Colouring, ColourKey } from "../shared/draw/colouring";
import { SIDES, shortTitle, typicalLength } from "../shared/draw/field";
import { count, PENDING, share } from "../shared/draw/format";
import { useWidth } from "../shared/draw/hooks";
import { type Theme, useTheme } from "../shared/draw/theme";
import { Empty, Menu, Panel } from "../shared/ui/controls";
import { CurveChart } from "./curve";
import { Field } from "./field";
import { ModelName } from "./names";
import type { Overview } from "./payload";
import type { Store } from "./store";

const NARROWEST_PX = 192;
const GAP_PX = 14;

function Picker({ store }: { store: Store }) {
  return (
    <fieldset class="xw-picker" aria-label="Models side by side">
      {store.overview.value!.models.map(({ name }, model) => (
        <label key={name}>
          <input
            type="checkbox"
            aria-label={name}
            checked={store.shown.value.includes(model)}
            onChange={() => store.toggle(name)}
          />
          <ModelName store={store} model={model} />
        </label>
      ))}
    </fieldset>
  );
}

/** Models with the same kind of outcome share one colour scale, and so one key. */
function colourings(theme: Theme, { models, planes }: Overview): Colouring[] {
  return models.map(({ outcome, plane }) => {
    if (!outcome) {
      const styles = [{ colour: theme.muted, shape: 0, size: 1 }];
      return { groups: new Uint8Array(planes[plane]!.rows), styles, labels: [] };
    }
    if (outcome.levels) return byOutcome(theme, outcome);
    const alike = models.filter(
      (one) => one.outcome?.title === outcome.title && !one.outcome.levels,
    );
    const limits = alike.flatMap((one) => extent(one.outcome!.values) as number[]);
    return byOutcome(theme, {
      ...outcome,
      values: Float64Array.from([...outcome.values, ...limits]),
    });
  });
}

function Astuteness({ store, model }: { store: Store; model: number }) {
  const value = store.astuteness(model);
  return <b>{value === undefined ? PENDING : share(value)}</b>;
}

function Heading({ store, model }: { store: Store; model: number }) {
  const rank = store.overview.value!.ranks.stable_rank[model]!;
  return (
    <figcaption>
      <ModelName store={store} model={model} />
      <span class="xw-outcome">
        {store.has(model) && (
          <span>
            Astuteness <Astuteness store={store} model={model} />
          </span>
        )}
        {rank >= 0 && (
          <span>
            Stable rank <b>{share(rank)}</b>
          </span>
        )}
      </span>
    </figcaption>
  );
}

function help(isOutput: boolean) {
  const field = isOutput
    ? "Below it are the rows; the model's own output has no arrows."
    : "Below it, each arrow is a row's explanation, on one scale for all models.";
  return `A curve that rises sooner is steadier; the faint ones are the other models on show. ${field} Red marks what breaks λ.`;
}

export function SideBySide({ store }: { store: Store }) {
  const [ref, width] = useWidth();
  const theme = useTheme();
  const overview = store.overview.value!;
  const { models, planes } = overview;
  const [series, focus, shown] = [store.series.value, store.focus.value, store.shown.value];
  const [axes, setAxes] = useState<[number, number]>([0, 1]);
  const colours = useMemo(() => colourings(theme, overview), [theme, overview]);
  const arrows = shown.map((model) => models[model]!.arrows[series]);
  const typical = useMemo(() => typicalLength(arrows, axes), [shown, series, axes]);
  const fitting = Math.max(1, Math.floor((width + GAP_PX) / (NARROWEST_PX + GAP_PX)));
  const columns = Math.min(
    fitting,
    Math.max(2, Math.ceil(shown.length / Math.ceil(shown.length / fitting)) || 0),
  );
  const each = Math.floor((width + GAP_PX) / columns) - GAP_PX;
  const plotWidth = each - SIDES.left - SIDES.right;
  const options = planes[0]!.axes.map(({ title }, value) => ({
    value,
    label: shortTitle(title),
  }));
  const axisMenu = (label: string, k: number) => {
    const choose = (axis: number) => setAxes(k === 0 ? [axis, axes[1]] : [axes[0], axis]);
    return <Menu key={k} label={label} options={options} value={axes[k]!} onChange={choose} />;
  };
  const keys = shown.map((model) => JSON.stringify([colours[model]!.labels, colours[model]!.ramp]));
  const oneKey = new Set(keys).size === 1;
  const thinned = shown
    .map((model) => planes[models[model]!.plane]!)
    .find((one) => one.arrowRows.length < one.rows);
  return (
    <Panel
      name="side-by-side"
      title="Side by side"
      help={help(focus.slot === null)}
      pending={!store.radiusKnown.value}
      wide
      tools={options.length > 2 && ["Across", "Up"].map(axisMenu)}
    >
      <div ref={ref} class="xw-columns" style={{ columnGap: `${GAP_PX}px` }}>
        {width > 0 &&
          shown.map((model) => (
            <figure key={model} style={{ width: `${each}px` }}>
              <Heading store={store} model={model} />
              {store.has(model) ? (
                <>
                  <CurveChart store={store} model={model} width={plotWidth} />
                  <Field
                    store={store}
                    model={model}
                    width={plotWidth}
                    axes={axes}
                    typical={typical}
                    colouring={colours[model]!}
                  />
                  {!oneKey && <ColourKey colouring={colours[model]!} />}
                </>
              ) : (
                <Empty>
                  {models[model]!.skipped[series] ??
                    `This study has no results for ${focus.title}.`}
                </Empty>
              )}
            </figure>
          ))}
      </div>
      {shown.length === 0 && <Empty>Tick a model to show it here.</Empty>}
      <div class="xw-field-key">
        {oneKey && <ColourKey colouring={colours[shown[0]!]!} />}
        {thinned && focus.slot !== null && (
          <span>Arrows on {count(thinned.arrowRows.length)} rows, chosen at random</span>
        )}
      </div>
      <Picker store={store} />
    </Panel>
  );
}
