/** The top reasons of the rows on show, and any doubt about them. */

import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";

export function Reasons({ store, rows }: { store: Store; rows: number[] }) {
  const { name, slot } = store.activeSeries.value;
  const { state } = store.status.value!;
  // Doubts rest on the verdict's check, which must not be started from here.
  const checked =
    state === "done" && (store.verdicts[0]!.value || !store.overview.value!.checkable);
  const wanted = checked && store.live.value && slot !== null;
  const { answer, error } = useAnswer(store, "reasons", wanted ? { name, rows } : null);
  if (!wanted) return null;
  return (
    <ul class="xw-reasons" aria-label="Reasons">
      {rows.map((row, place) => {
        const own = answer?.rows[place];
        return (
          <li key={row}>
            <b>Row {store.rowName(row)}:</b>{" "}
            {own ? (
              <>
                {own.reasons
                  .map((text, k) => `${text} (${own.raises[k] ? "raises" : "lowers"})`)
                  .join(", ") || "no feature has an effect"}
                .{" "}
                {own.doubt ? (
                  <span class="xw-alarm">In doubt. {own.doubt}</span>
                ) : (
                  <span class="xw-soft">Trusted.</span>
                )}
              </>
            ) : (
              <span class="xw-pending">{error ?? "checking its reasons…"}</span>
            )}
          </li>
        );
      })}
    </ul>
  );
}
