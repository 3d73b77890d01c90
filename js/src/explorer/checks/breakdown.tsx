/** Where an explainer breaks: in which parts of the data, rows and features. */

import { groups, max } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useMemo } from "preact/hooks";
import { columnFormat, count, percent } from "../../shared/draw/format";
import { heatImage, Ramp, Raster } from "../../shared/draw/raster";
import { useTheme } from "../../shared/draw/theme";
import { Empty, Menu, Panel, Segmented } from "../../shared/ui/controls";
import { Meter } from "../../shared/ui/meter";
import type { PanelProps } from "../panels/about";
import type { Store } from "../state/store";
import { Check, Standing, useCheck } from "./check";
import { Margins } from "./margins";
import { type Part, type PartScore, type Results, rowsOf } from "./results";
import { Bar, type Column, colourOf, named, Table } from "./table";

const SCORES: PartScore[] = ["locality", "mean_ratio", "max_ratio", "mean_lle"];

function Parts({ store, about }: PanelProps) {
  const theme = useTheme();
  const [score, setScore] = store.view.use("part_score");
  const [r, rows] = [store.r.value, store.selection.value];
  const selection = useCheck(store, "selection", { r, rows }, rows.length > 0);
  const classes = useCheck(store, "classes", { r }, true);
  const border = useCheck(store, "border", { r }, true);
  const feature = store.view.get("split") ?? undefined;
  const column = useCheck(store, "column", { r, feature }, feature !== undefined);
  const { features } = store.overview.value!;
  const splits = useMemo(
    () => [
      { value: undefined, label: "Class" },
      ...features.map(({ title }, value) => ({ value, label: title })),
    ],
    [features],
  );
  const checks = [
    ...(rows.length ? [selection] : []),
    ...(feature === undefined ? [border, classes] : [column]),
  ];
  const parts = checks.flatMap((check) =>
    groups(check.result ? rowsOf<Part>(check.result) : [], ({ part }) => {
      const text = String(part);
      if (check === column) return `${features[column.request!.feature!]!.title}: ${text}`;
      return check === classes ? `Class ${text}` : text[0]!.toUpperCase() + text.slice(1);
    }),
  );
  const columns = (parts[0]?.[1] ?? []).map(({ explainer }, k): Column<[string, Part[]]> => {
    const values = parts.map(([, own]) => own[k]?.[score as PartScore] ?? Number.NaN);
    const write = columnFormat(values);
    return [
      named(store, explainer),
      (part) => {
        const value = values[parts.indexOf(part)]!;
        return (
          <span style={{ "--xw-accent": colourOf(store, theme, explainer) }}>
            <Meter share={value / max(values)!} />
            <span class="xw-aligned">{write(value)}</span>
          </span>
        );
      },
    ];
  });
  const unsettled = checks.find(({ work, stale, error }) => work || stale || error);
  const notes = [...new Set(checks.map(({ note, error }) => note ?? error))].join(" ").trim();
  return (
    <Panel
      {...about}
      name="check xw-check-parts"
      pending={checks.some(({ stale }) => stale)}
      tools={
        <>
          {unsettled && <Standing {...unsettled} />}
          {features.length > 0 && (!column.obstacle || column.result) && (
            <Menu<number | undefined>
              label="Split by"
              options={splits}
              value={feature}
              onChange={(split) => store.view.set({ split: split ?? null })}
            />
          )}
          <Segmented
            label="Score by part"
            options={store.scoreOptions(SCORES)}
            value={score}
            onChange={setScore}
          />
        </>
      }
      wide
    >
      {parts.length ? (
        <>
          <Table
            label="Scores by part"
            rows={parts}
            columns={[
              ["Part", ([title]) => title],
              ["Rows with a neighbour", ([, own]) => count(own[0]!.rows)],
              ...columns,
            ]}
          />
          {notes && <p class="xw-caption">{notes}</p>}
        </>
      ) : (
        <Empty>{notes || classes.obstacle || "Working…"}</Empty>
      )}
    </Panel>
  );
}

const asPercent = (share: number) => (share >= 0 ? percent(share, 1) : "–");

function Features(props: { store: Store; name: string; result: Results["features"] }) {
  const { store, name, result } = props;
  const theme = useTheme();
  if (result.maps) {
    const shape = store.overview.value!.picture!;
    return (
      <div class="xw-fields">
        {result.maps.map((map, k) => {
          const [title, peak] = [`Share of the ${k ? "distance" : "change"}`, max(map)!];
          const ramp = (t: number) => theme.diverging((1 + t) / 2);
          return (
            <div key={title}>
              {title}
              <Raster
                label={title}
                image={heatImage(shape, (pixel) => map[pixel]! / peak, theme.diverging)}
              />
              <span class="xw-heat-key">
                <Ramp ramp={ramp} />
                <span>0%</span>
                <span>{asPercent(peak)}</span>
              </span>
            </div>
          );
        })}
      </div>
    );
  }
  const rows = rowsOf(result.table);
  const widest = max(rows, (row) => Math.max(row.share_of_change, row.share_of_distance))!;
  const scale = scaleLinear([0, widest], [0, 100]);
  return (
    <>
      <Table
        label="Features that change"
        rows={rows}
        accent={() => colourOf(store, theme, name)}
        columns={[
          ["Feature", (row) => row.feature],
          [
            "",
            (row) => (
              <Bar
                scale={scale}
                from={0}
                to={row.share_of_change}
                rules={[row.share_of_distance]}
              />
            ),
          ],
          ["Share of change", "share_of_change", asPercent],
          ["Share of distance", "share_of_distance", asPercent],
        ]}
      />
      <p class="xw-caption">
        The bar is a feature's share of the change in the explanation, and the tick its share of the
        distance between the rows.
        {result.count > rows.length && ` These are the top ${rows.length} of ${result.count}.`}
      </p>
    </>
  );
}

export function Breakdown({ store, about }: PanelProps) {
  const { name, title } = store.activeSeries.value;
  const options = { r: store.r.value, name };
  return (
    <>
      <Parts store={store} about={about} />
      <Check
        store={store}
        kind="margins"
        options={options}
        title="Instability and margin"
        help={`Each row's largest ratio (LLE) under ${title}. High points at the left are unstable where the model is unsure too. Lasso rows to select them.`}
      >
        {(result) => <Margins store={store} result={result} />}
      </Check>
      <Check
        store={store}
        kind="features"
        options={options}
        title="Features that change"
        help={`Where the explanation changes in the 20 worst pairs of ${title}, beside where the rows differ.`}
      >
        {(result, asked) => <Features store={store} name={asked.name!} result={result} />}
      </Check>
    </>
  );
}
