/** The top reasons of the rows on show, and any doubt about them. */

import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";

/** Each doubt once, with the reasons that it concerns unless it concerns them all. */
function Doubts({ reasons, doubts }: { reasons: string[]; doubts: string[] }) {
  if (!doubts.some(Boolean)) return <span class="xw-soft">Trusted.</span>;
  const among = (doubt: string) => reasons.filter((_, k) => doubts[k] === doubt).join(", ");
  const distinct = [...new Set(doubts)];
  if (distinct.length === 1) return <span class="xw-alarm">In doubt. {doubts[0]}</span>;
  return (
    <>
      {distinct.map((doubt) => (
        <span key={doubt} class={doubt ? "xw-alarm" : "xw-soft"}>
          {doubt ? "In doubt" : "Trusted"}: {among(doubt)}. {doubt}{" "}
        </span>
      ))}
    </>
  );
}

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
                . <Doubts reasons={own.reasons} doubts={own.doubts} />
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
