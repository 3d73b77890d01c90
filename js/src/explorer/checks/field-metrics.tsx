/** The robustness metrics of Quantus and captum. */

import { brief, percent } from "../../shared/draw/format";
import { Segmented } from "../../shared/ui/controls";
import type { PanelProps } from "../panels/about";
import { Check } from "./check";
import { type FieldMetric, rowsOf } from "./results";
import { type Column, explainerColumn, Table } from "./table";

const METRICS: [FieldMetric, string, string][] = [
  [
    "max_sensitivity",
    "Max-sensitivity",
    "Like LLE, but the largest change is divided by the explanation's size, not by a distance.",
  ],
  [
    "avg_sensitivity",
    "Average sensitivity",
    "The mean of those changes. The paper's AS has the same name, but divides by distance.",
  ],
  [
    "relative_input_stability",
    "Relative input stability",
    "Like LLE, but with each change as a share of its own value, so values near zero inflate it.",
  ],
  [
    "relative_output_stability",
    "Relative output stability",
    "The same, but over the change in the model's output, which the paper's ratio ignores.",
  ],
  [
    "relative_representation_stability",
    "Relative representation stability",
    "The same, but over the relative change in the hidden layers. It needs a torch model.",
  ],
];

// A ratio beyond this comes from a divisor that is all but zero.
const MEANINGFUL_BELOW = 1e6;
const written = (value: number) => (value >= MEANINGFUL_BELOW ? "meaningless" : brief(value));

const DEFAULTS = [
  { value: 0.2, samples: 20, label: "Noise ±0.2 (Quantus)" },
  { value: 0.02, samples: 10, label: "±0.02 (captum)" },
];

export function FieldMetrics({ store, about }: PanelProps) {
  const [noise, setNoise] = store.view.use("noise");
  const { samples } = DEFAULTS.find(({ value }) => value === noise)!;
  return (
    <>
      <Check
        store={store}
        kind="field_metrics"
        options={{ samples, noise }}
        {...about}
        action={`Explain ${samples} noisy copies of ROWS`}
        tools={<Segmented label="Noise" options={DEFAULTS} value={noise} onChange={setNoise} />}
        wide
      >
        {(result, asked) => (
          <>
            <Table
              label="Other metrics"
              rows={rowsOf(result)}
              columns={[
                explainerColumn(store),
                ...METRICS.map(
                  ([field, title]): Column<Record<FieldMetric, number>> => [title, field, written],
                ),
                ["Sparseness", "sparseness", brief],
              ]}
            />
            <p class="xw-caption">
              Means over rows, with {asked.samples} copies and noise of ±{asked.noise} in each
              feature. The stabilities leave out copies whose prediction changed:{" "}
              {percent(result.prediction_changes?.[0] ?? 0, 1)} of them. “Meaningless” marks a score
              of over a million, which divides by a value or a change that is all but zero.
            </p>
          </>
        )}
      </Check>
      <ul class="xw-sentences" aria-label="How each metric differs from the paper's">
        {METRICS.map(([field, title, meaning]) => (
          <li key={field}>
            <b>{title}.</b> {meaning}
          </li>
        ))}
      </ul>
    </>
  );
}
