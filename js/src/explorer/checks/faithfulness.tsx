/** Whether the explanations say something true of the model, and whether they say the same. */

import { min } from "d3-array";
import { scaleLinear } from "d3-scale";
import { linearTicks } from "../../shared/draw/axes";
import { brief, share } from "../../shared/draw/format";
import { useTheme } from "../../shared/draw/theme";
import { Segmented } from "../../shared/ui/controls";
import type { PanelProps } from "../panels/about";
import type { Store } from "../state/store";
import { Check } from "./check";
import { type AgreementScore, rowsOf } from "./results";
import { Bar, BarAxis, type Column, colourOf, explainerColumn, named, Table } from "./table";

const MEANINGS: Record<AgreementScore, [string, string]> = {
  rank_correlation: ["Ranks", "The mean rank correlation of their features' importance in a row."],
  same_top_feature: ["Top feature", "The share of rows in which both name the same top feature."],
  top_k_overlap: ["Top few", "The share of a row's top features that both name."],
};

const WEAKER = [
  ["deletion", "Deletion: lower is better"],
  ["insertion", "Insertion: higher is better"],
  ["randomised_similarity", "Likeness under random weights: 0 is best"],
] as const;

function Agreement({ store }: { store: Store }) {
  const [chosen, setScore] = store.view.use("agreement_score");
  const score = chosen as AgreementScore;
  const options = Object.entries(MEANINGS).map(([value, [label]]) => ({
    value: value as AgreementScore,
    label,
  }));
  return (
    <Check
      store={store}
      kind="agreement"
      title="Agreement"
      help="Whether two explainers point to the same features in a row; 1 is full agreement."
      tools={
        <Segmented label="Kind of agreement" options={options} value={score} onChange={setScore} />
      }
      wide
    >
      {({ table, top }) => {
        const pairs = rowsOf(table);
        const names = [...new Set(pairs.flatMap(({ first, second }) => [first, second]))];
        const cell = (one: string, other: string) => {
          if (one === other) return null;
          const value = pairs.find(({ first, second }) =>
            [first, second].every((name) => name === one || name === other),
          )![score];
          return (
            <span
              class="xw-cell"
              data-negative={value < 0}
              style={{ "--xw-depth": Math.abs(value) || 0 }}
            >
              {share(value)}
            </span>
          );
        };
        return (
          <>
            <Table
              label="Agreement"
              rows={names}
              columns={[
                ["Explainer", (name) => named(store, name)],
                ...names.map(
                  (other): Column<string> => [named(store, other), (name) => cell(name, other)],
                ),
              ]}
            />
            <p class="xw-caption">{MEANINGS[score][1].replace("top features", `top ${top}`)}</p>
          </>
        );
      }}
    </Check>
  );
}

export function Faithfulness({ store, about }: PanelProps) {
  const theme = useTheme();
  return (
    <>
      <Check store={store} kind="faithfulness" {...about} wide>
        {(result) => {
          const rows = rowsOf(result);
          const lowest = Math.min(0, min(rows, (row) => row.faithfulness_low) ?? 0);
          const scale = scaleLinear([lowest, 1], [0, 100]);
          return (
            <>
              <Table
                label="Faithfulness"
                rows={rows}
                accent={(row) => colourOf(store, theme, row.explainer)}
                columns={[
                  explainerColumn(store),
                  [
                    <BarAxis key="axis" ticks={linearTicks(scale, 25)} />,
                    (row) => (
                      <Bar
                        scale={scale}
                        from={row.faithfulness_low}
                        to={row.faithfulness_high}
                        dot={row.faithfulness}
                        rules={[row.chance]}
                      />
                    ),
                  ],
                  ["Faithfulness", "faithfulness", share],
                  [
                    "95% interval",
                    (row) => `${share(row.faithfulness_low)} to ${share(row.faithfulness_high)}`,
                  ],
                  ["Chance", "chance", share],
                  ["Beats chance", (row) => (row.faithful ? "yes" : <b>no</b>)],
                ]}
              />
              <p class="xw-caption">
                The dot is the score, and 1 is a perfect prediction. The tick is the chance level.
              </p>
              <Table
                label="Weaker checks"
                rows={rows}
                columns={[
                  explainerColumn(store),
                  ...WEAKER.map(
                    ([key, title]): Column<(typeof rows)[number]> => [
                      title,
                      (row) =>
                        Number.isNaN(row[key])
                          ? "does not apply"
                          : `${brief(row[key])} (${brief(row[`${key}_random`])})`,
                    ],
                  ),
                ]}
              />
              <p class="xw-caption">
                Deletion and insertion give the mean output as the strongest features go or come. In
                brackets is the score of the same numbers in random places.
              </p>
            </>
          );
        }}
      </Check>
      <Agreement store={store} />
    </>
  );
}
