/** One score for every model and explainer. */

import { max, min } from "d3-array";
import { columnFormat, PENDING, share } from "../shared/draw/format";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { Panel } from "../shared/ui/controls";
import { Meter } from "../shared/ui/meter";
import { SeriesName } from "../shared/ui/series-name";
import { ModelName, ScoreMenu } from "./names";
import type { Store } from "./store";

// With more explainers than this, the table needs a row of the page to itself.
const MOST_BESIDE_THE_PLOT = 3;

function Body({ store }: { store: Store }) {
  const theme = useTheme();
  const { models, series } = store.overview.value!;
  const { higherIsSteadier, unitless } = store.score.value;
  const columns = series.map((one, position) => {
    const values = models.map((_, model) => store.value(position, model));
    const [low, high] = [min(values, Number), max(values, Number)];
    const write = unitless ? share : columnFormat(values.map(Number));
    return {
      series: one,
      values,
      write,
      // The widest number, in bold, so that the bars start level.
      minWidth: `${0.64 * write(high ?? 0).length}em`,
      full: unitless ? Math.max(1, high ?? 1) : (high ?? 1),
      best: low === high ? null : higherIsSteadier ? high : low,
    };
  });
  return (
    <tbody onPointerLeave={() => store.hover(undefined)}>
      {models.map(({ name }, model) => (
        <tr
          key={name}
          data-hovered={store.hovered.value === model}
          onPointerEnter={() => store.hover(model)}
        >
          <th scope="row">
            <ModelName store={store} model={model} />
          </th>
          <td>{share(store.ranks.value[model]!)}</td>
          {columns.map(({ series, values, write, minWidth, full, best }) => {
            const value = values[model];
            return (
              <td
                key={series.name}
                data-best={value === best}
                data-focus={series === store.focus.value}
                style={{ "--xw-accent": seriesColour(theme, series.slot) }}
              >
                {!Number.isNaN(value) && <Meter share={(value ?? 0) / full} />}
                <span class="xw-aligned" style={{ minWidth }}>
                  {value === undefined ? PENDING : write(value)}
                </span>
              </td>
            );
          })}
        </tr>
      ))}
    </tbody>
  );
}

export function ScoreTable({ store }: { store: Store }) {
  const { series, hasUnit } = store.overview.value!;
  const { help, higherIsSteadier } = store.score.value;
  const gaps = store.stops.value!.results.flat().includes(null);
  return (
    <Panel
      name="by-explainer"
      title="Model by explainer"
      help={help}
      wide={series.length > MOST_BESIDE_THE_PLOT}
      tools={<ScoreMenu store={store} label="Score" />}
    >
      <div class="xw-scroll">
        <table aria-label="Scores">
          <thead>
            <tr>
              <th scope="col">Model</th>
              <th scope="col">{store.centred.value ? "Centred rank" : "Stable rank"}</th>
              {series.map((one) => (
                <th key={one.name} scope="col" data-unit={one.unit}>
                  <button
                    type="button"
                    aria-pressed={one === store.focus.value}
                    onClick={() => store.set("explainer", one.name)}
                  >
                    <SeriesName series={one} />
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <Body store={store} />
        </table>
      </div>
      <p class="xw-caption">
        Bold is the {higherIsSteadier ? "highest" : "lowest"} in its column.
        {hasUnit && series.length > 1 && " Read down a column: explainers differ in their units."}
        {gaps && " A dash stands where a study lacks the explainer."}
      </p>
    </Panel>
  );
}
