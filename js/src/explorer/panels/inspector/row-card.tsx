import { brief } from "../../../shared/draw/format";
import type { SampledPoint } from "../../state/payload";
import type { Store } from "../../state/store";
import { Outcomes } from "../outcomes";

/** One side of the inspector: a row, by its position, or a point sampled near one. */
export type Side = number | SampledPoint;

export const sideName = (store: Store, side: Side) =>
  typeof side === "number" ? `Row ${store.rowName(side)}` : "Sampled point";

export function RowCard({ store, side }: { store: Store; side: Side }) {
  const overview = store.overview.value!;
  const [prediction] = overview.outcomes;
  return (
    <div class="xw-row-card">
      <b>{sideName(store, side)}</b>
      {typeof side === "number" ? (
        <Outcomes overview={overview} row={side} />
      ) : (
        <>
          {side.outcomes.predicted !== null && (
            <span class="xw-outcome">
              {prediction!.title} <b>{prediction!.levels?.[side.outcomes.predicted]}</b>
            </span>
          )}
          <span class="xw-outcome">
            Explained output <b>{brief(side.outcomes.output, 4)}</b>
          </span>
        </>
      )}
    </div>
  );
}
