import { brief } from "../../shared/draw/format";
import type { Overview } from "../state/payload";

/** What the model predicted for a row, and what was true. */
export function Outcomes({ overview, row }: { overview: Overview; row: number }) {
  return (
    <>
      {overview.outcomes.map(({ title, values, levels }) => (
        <span key={title} class="xw-outcome">
          {title} <b>{levels ? levels[values[row]!] : brief(values[row]!, 4)}</b>
        </span>
      ))}
      {overview.explainedOutput && (
        <span class="xw-outcome">
          Explained output <b>{brief(overview.explainedOutput[row]!, 4)}</b>
        </span>
      )}
    </>
  );
}
