/** What the paper's theorems promise, against what was measured. */

import { brief, percent, share } from "../../shared/draw/format";
import { useTheme } from "../../shared/draw/theme";
import type { PanelProps } from "../panels/about";
import type { Store } from "../state/store";
import { Chart, logDomain, pointsOf } from "./chart";
import { Check } from "./check";
import { type Results, rowsOf } from "./results";
import { colourOf, explainerColumn, named, seriesOf, Table } from "./table";

function Promises({ store, result }: { store: Store; result: Results["guarantees"] }) {
  const theme = useTheme();
  const [alpha, setAlpha] = store.view.use("alpha");
  const all = rowsOf(result.table);
  const alphas = [...new Set(all.map((row) => row.alpha))];
  const rows = all.filter((row) => row.alpha === alpha);
  const { lipschitz, lipschitz_upper: upper } = rows[0]!;
  // One axis for every explainer and every α, so that only the marks move with the slider.
  const [low, high] = logDomain([
    ...Object.values(result.curves).flatMap(([lams]) => [...lams]),
    ...all.flatMap((row) => [row.published, row.certified]),
  ]);
  const uncovered = store.explainers.value.filter(({ name }) => !(name in result.curves));
  // Explainers share sentences of their notes.
  const notes = new Set(rows.flatMap((row) => row.note.split(/(?<=\.) /)));
  return (
    <>
      <div class="xw-slider xw-alpha" style={{ "--xw-accent": theme.ink }}>
        <span class="xw-slider-name">Failure rate α = {alpha}</span>
        <input
          type="range"
          aria-label="Failure rate α"
          aria-valuetext={String(alpha)}
          style={{ "--xw-filled": alphas.indexOf(alpha) / (alphas.length - 1) }}
          min={0}
          max={alphas.length - 1}
          value={alphas.indexOf(alpha)}
          onInput={(event) => setAlpha(alphas[event.currentTarget.valueAsNumber]!)}
        />
        <p class="xw-readout">
          The model keeps to <b>L = {brief(lipschitz)}</b> on {percent(1 - alpha, 1)} of near pairs
          {Number.isFinite(upper) && `, and provably to ${brief(upper)} everywhere`}.
        </p>
      </div>
      <Table
        label="Guarantees"
        rows={rows}
        columns={[
          explainerColumn(store),
          [
            "About",
            (row) => (row.on_surrogates ? "its fitted line's predictions" : "its attributions"),
          ],
          ["Promise", (row) => (row.held ? "held" : <b class="xw-alarm">broken</b>)],
          ["λ needed", "needed", brief],
          ["λ published", "published", brief],
          ["λ certified", "certified", brief],
          ["Slack: published ÷ needed", "slack", brief],
          ["Astuteness at published λ", "astuteness", share],
        ]}
      />
      {rows.map((row) => {
        const { explainer, needed, published } = row;
        const points = pointsOf(result.curves[explainer]!);
        const mark = (name: string, x: number, level: number) => ({
          x,
          level,
          label: `${name} ${brief(x)}`,
          dashed: level > 0,
        });
        return (
          <div key={explainer} class="xw-promise">
            <b>{named(store, explainer)}</b>
            {row.on_surrogates > 0 && ": its surrogates' predictions, not its coefficients"}
            <Chart
              label={`Astuteness of ${seriesOf(store, explainer)?.title}, with the promised λ`}
              height={84}
              x={{
                title: row === rows.at(-1) ? "λ (log scale)" : "",
                domain: [low, high],
                log: true,
              }}
              y={{ title: "Astuteness", domain: [0, 1] }}
              lines={[
                {
                  points: [...points, [high, points.at(-1)![1]]],
                  colour: colourOf(store, theme, explainer),
                  width: 2.4,
                  shape: seriesOf(store, explainer)?.slot ?? 0,
                  marks: [{ at: [needed, 1 - alpha] }],
                },
              ]}
              rules={[
                mark("needed", needed, 0),
                mark("model's L", lipschitz, 1),
                mark("published", published, 2),
                mark("certified", row.certified, 3),
              ]}
            />
          </div>
        );
      })}
      <p class="xw-caption">
        The published λ uses the measured L, and can fail. The certified λ uses a proven bound on L,
        and cannot. {[...notes].join(" ").replace("It bounds", "LIME's theorem bounds")}
        {uncovered.length > 0 &&
          ` No theorem covers ${uncovered.map(({ title }) => title).join(" or ")}.`}
      </p>
    </>
  );
}

export function Guarantees({ store, about }: PanelProps) {
  return (
    <Check store={store} kind="guarantees" options={{ r: store.r.value }} {...about} wide>
      {(result) => <Promises store={store} result={result} />}
    </Check>
  );
}
