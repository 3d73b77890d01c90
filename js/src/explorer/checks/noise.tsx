/** How much of an explanation is the sampler's doing, and how many samples are enough. */

import { groups } from "d3-array";
import { count, percent, share } from "../../shared/draw/format";
import type { Point } from "../../shared/draw/hooks";
import { useTheme } from "../../shared/draw/theme";
import type { PanelProps } from "../panels/about";
import type { Store } from "../state/store";
import { Chart, logDomain } from "./chart";
import { Check } from "./check";
import { type Results, rowsOf, type Sweep } from "./results";
import { colourOf, explainerColumn, named, seriesOf, Table } from "./table";

const point = (row: Sweep): Point => [row.count, row.noise];

function advice(sweep: Sweep[]): string {
  const { enough, setting } = sweep[0]!;
  const inUse = sweep.find((row) => row.in_use)?.count;
  const amount = `${count(enough)} ${setting === "background" ? "background rows (dashed)" : setting}`;
  const tried = sweep.some((row) => row.count === enough);
  const needed = tried
    ? `${amount} are enough`
    : `about ${amount} would be enough, by extrapolation`;
  if (!inUse) return `${needed}.`;
  return `${needed}; it uses ${count(inUse)}${inUse < enough ? ", which is too few" : ""}.`;
}

function SweepChart({ store, result }: { store: Store; result: Results["sweep"] }) {
  const theme = useTheme();
  const rows = rowsOf(result.table);
  const sweeps = groups(rows, (row) => `${row.setting} ${row.explainer}`);
  const { tolerance } = result;
  return (
    <>
      <Chart
        label="Sampling noise against the number of samples"
        height={220}
        x={{
          title: "Samples (log scale)",
          domain: logDomain(rows.map((row) => row.count)),
          log: true,
        }}
        y={{
          title: "Error from the seed (log scale)",
          domain: logDomain([tolerance, ...rows.map((row) => row.noise)]),
          log: true,
        }}
        lines={sweeps.map(([, sweep]) => {
          const { explainer, setting } = sweep[0]!;
          return {
            points: sweep.map(point),
            colour: colourOf(store, theme, explainer),
            dashed: setting === "background",
            shape: seriesOf(store, explainer)?.slot ?? 0,
            marks: sweep.map((row) => ({ at: point(row), large: !!row.in_use })),
          };
        })}
        rules={[{ y: tolerance, label: `tolerance ${percent(tolerance, 1)}`, dashed: true }]}
      />
      <ul class="xw-sentences" aria-label="Samples needed">
        {sweeps.map(([key, sweep]) => (
          <li key={key}>
            {named(store, sweep[0]!.explainer)}: {advice(sweep)}
          </li>
        ))}
      </ul>
    </>
  );
}

export function Noise({ store, about }: PanelProps) {
  return (
    <>
      <Check
        store={store}
        kind="noise"
        options={{ r: store.r.value }}
        {...about}
        action="Explain ROWS with another seed"
        bySelection
      >
        {(result) => (
          <>
            <Table
              label="Sampling noise"
              rows={rowsOf(result)}
              columns={[
                explainerColumn(store),
                ["Error from the seed", "relative_to_size", (value) => percent(value, 1)],
                ["Noise ÷ change between near rows", "relative_to_neighbours"],
                ["Share whose top feature changes", "top_feature_changes", share],
              ]}
            />
            <p class="xw-caption">
              Where the middle column nears 1, another seed changes the explanation as much as
              moving to a near row does.
            </p>
          </>
        )}
      </Check>
      <Check
        store={store}
        kind="sweep"
        title="How many samples are enough"
        help="The error that the seed causes, with fewer and with more samples. A ring marks the number in use. SHAP's solid line holds its background fixed, so it leaves that part of the noise out."
        action="Explain ROWS with 1/16 to 4 times the samples"
        bySelection
      >
        {(result) => <SweepChart store={store} result={result} />}
      </Check>
    </>
  );
}
