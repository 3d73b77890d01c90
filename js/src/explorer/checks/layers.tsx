/** Stable ranks, spectra and the interval that holds L, layer by layer. */

import { max } from "d3-array";
import { scaleLog } from "d3-scale";
import { logTicks } from "../../shared/draw/axes";
import { brief, count } from "../../shared/draw/format";
import type { Point } from "../../shared/draw/hooks";
import { Swatch } from "../../shared/draw/symbols";
import { useTheme } from "../../shared/draw/theme";
import type { PanelProps } from "../panels/about";
import type { Store } from "../state/store";
import { Chart, type Line, logDomain, pointsOf } from "./chart";
import { Check } from "./check";
import { type Curve, type LayerRow, rowsOf } from "./results";
import { Bar, BarAxis, explainerColumn, Table } from "./table";

// A study beyond either size waits for a button.
const QUICK_ROWS = 2000;
const QUICK_VALUES = 1e6;

const layerName = ({ layer, kind }: LayerRow) => (
  <>
    {layer} <span class="xw-unit">{kind}</span>
  </>
);

const SMALLEST_SHARE = 1e-3;

/** Shares of the largest value, as far as the first that falls off the chart. */
const relative = (curve: Curve) =>
  pointsOf(curve)
    .map(([place, value]): Point => [place, value / curve[1][0]!])
    .filter((_, k, all) => k === 0 || all[k - 1]![1] > SMALLEST_SHARE);

function Spectra({ store, rows }: { store: Store; rows: LayerRow[] }) {
  const theme = useTheme();
  const [layer, setPlace] = store.view.use("layer");
  const place = layer ?? rows.findIndex((row) => row.headline);
  const chosen = rows[place] ?? rows[0]!;
  // An activation has no weights, so it is shown with those that feed it.
  const weighted = rows
    .slice(0, place + 1)
    .filter((row) => row.weight_stable_rank >= 0)
    .at(-1);
  const own = relative(chosen.singular_values);
  const lines: Line[] = [
    ...rows.map((row) => ({
      points: relative(row.singular_values),
      colour: theme.muted,
      width: 0.6,
    })),
    {
      points: weighted ? relative(weighted.weight_singular_values) : [],
      colour: theme.ink,
      dashed: true,
    },
    {
      points: own,
      colour: theme.ink,
      width: 2.4,
      marks: own
        .filter(([place, share]) => place <= 10 && share > SMALLEST_SHARE)
        .map((at) => ({ at })),
    },
  ];
  const longest = max(lines, ({ points }) => points.at(-1)?.[0])!;
  return (
    <div class="xw-halves">
      <Table
        label="Stable ranks"
        rows={rows}
        active={chosen}
        columns={[
          [
            "Layer",
            (row) => (
              <button
                type="button"
                class="xw-term"
                aria-pressed={row === chosen}
                onClick={() => setPlace(rows.indexOf(row))}
              >
                {layerName(row)}
              </button>
            ),
          ],
          ["Width", "width", count],
          ["Stable rank of embedding", "stable_rank"],
          ["Centred", "stable_rank_centred"],
          ["Of weights", "weight_stable_rank"],
        ]}
      />
      <div>
        <Chart
          label={`Singular values of layer ${chosen.layer}`}
          height={190}
          x={{ title: "Singular value, in order (log scale)", domain: [1, longest + 1], log: true }}
          y={{ title: "÷ the largest (log scale)", domain: [SMALLEST_SHARE, 1], log: true }}
          lines={lines}
        />
        <ul class="xw-legend">
          <li>
            <Swatch shape={0} colour={theme.ink} />
            embedding of layer {chosen.layer}
          </li>
          {weighted && (
            <li>
              <Swatch shape={null} colour={theme.ink} />
              weights of layer {weighted.layer}
            </li>
          )}
          <li class="xw-unit">grey: other embeddings</li>
        </ul>
      </div>
    </div>
  );
}

function Intervals({ rows }: { rows: LayerRow[] }) {
  const lower = (row: LayerRow) => [row.lipschitz_lower, row.lipschitz_lower_by_rank];
  const values = rows.flatMap((row) => [...lower(row), row.max_ratio, row.lipschitz_upper]);
  const scale = scaleLog(logDomain(values, 2), [0, 100]);
  const notes = [...new Set(rows.map((row) => row.note))];
  return (
    <>
      <p class="xw-help xw-between">
        <b>The interval that holds L,</b> from the input to each layer, on a log axis. Ticks are the
        two lower bounds, the dot is the largest measured ratio, and L lies in the bar.
      </p>
      <Table
        label="Lipschitz bounds"
        rows={rows}
        columns={[
          ["Layer", layerName],
          [
            <BarAxis key="axis" ticks={logTicks(scale, 16)} />,
            (row) => (
              <Bar
                scale={scale}
                from={row.max_ratio}
                to={row.lipschitz_upper}
                dot={row.max_ratio}
                rules={lower(row)}
              />
            ),
          ],
          ["Lower, by rank", "lipschitz_lower_by_rank", brief],
          ["Lower, by distances", "lipschitz_lower", brief],
          ["Largest measured", "max_ratio", brief],
          ["Upper", "lipschitz_upper", brief],
        ]}
      />
      <p class="xw-caption">
        The generalisation term is <b>{brief(rows.at(-1)!.generalisation)}</b>: the product of the
        weights' spectral norms, times the root of the sum of their stable ranks. {notes.join(" ")}
      </p>
    </>
  );
}

function Summary({ rows }: { rows: LayerRow[] }) {
  const [main, last] = [rows.find((row) => row.headline) ?? rows[0]!, rows.at(-1)!];
  const upper = Number.isFinite(last.lipschitz_upper)
    ? ` and at most ${brief(last.lipschitz_upper)}`
    : "";
  return (
    <p class="xw-between">
      <b>
        Layer {main.layer} uses about {brief(main.stable_rank ** 2, 2)} of its {count(main.width)}{" "}
        directions, and the model's Lipschitz constant L is at least {brief(last.max_ratio)}
        {upper}.
      </b>
    </p>
  );
}

export function Layers({ store, about }: PanelProps) {
  const { rows, size } = store.overview.value!;
  const large = rows > QUICK_ROWS || size > QUICK_VALUES;
  return (
    <>
      <Check
        store={store}
        kind="layers"
        {...about}
        action={large ? "Measure every layer on ROWS" : undefined}
        wide
      >
        {(result) => (
          <>
            <Summary rows={rowsOf(result)} />
            <Spectra store={store} rows={rowsOf(result)} />
            <Intervals rows={rowsOf(result)} />
          </>
        )}
      </Check>
      <Check
        store={store}
        kind="ranks"
        title="Stable rank of the attributions"
        help="Near 1, an explainer gives much the same explanation for every row, up to its size."
        action={large ? "Find the singular values of ROWS" : undefined}
        wide
      >
        {(result) => (
          <Table
            label="Stable rank of the attributions"
            rows={rowsOf(result)}
            columns={[explainerColumn(store), ["Stable rank", "rank"], ["Centred", "centred"]]}
          />
        )}
      </Check>
    </>
  );
}
