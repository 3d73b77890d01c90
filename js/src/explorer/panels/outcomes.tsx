import { brief } from "../../shared/draw/format";
import type { Overview, SampledPoint } from "../state/payload";

/** What the model says of a row or of a point near one, and what is true of a row. */
export function Outcomes({ overview, of }: { overview: Overview; of: number | SampledPoint }) {
  const isRow = typeof of === "number";
  const values = isRow ? overview.outcomes.map(({ values }) => values[of]) : [of.predicted];
  const output = isRow ? overview.explainedOutput?.[of] : of.output;
  const outcome = (title: string, value?: number | null, levels?: string[] | null) =>
    typeof value === "number" && (
      <span key={title} class="xw-outcome">
        {title} <b>{levels ? levels[value] : brief(value, 4)}</b>
      </span>
    );
  return (
    <>
      {overview.outcomes.map(({ title, levels }, k) => outcome(title, values[k], levels))}
      {outcome(overview.explainedOutput ? "Explained output" : "Output", output)}
    </>
  );
}
