/** What is explained, how far the work has come, and what went wrong. */

import { counted } from "../draw/format";
import type { Store } from "../state/store";

function ProgressBar({ store }: { store: Store }) {
  const { label = "Working", fraction = 0 } = store.progress.value ?? {};
  return (
    <div class="xw-progress">
      <span role="status">{label}</span>
      <progress aria-label="Progress" value={fraction} />
      <button type="button" class="xw-button" onClick={() => store.host.cancel()}>
        Cancel
      </button>
    </div>
  );
}

export function Header({ store }: { store: Store }) {
  const overview = store.overview.value;
  const status = store.status.value;
  const errors = [status?.error, store.problem.value].filter(Boolean);
  return (
    <div class="xw-header">
      <h3>
        {overview?.explained
          ? `How stable are explanations of the ${overview.explained.replace(/^the /, "")}?`
          : "How stable are these explanations?"}
      </h3>
      <p class="xw-facts">{overview?.facts.join(" · ")}</p>
      {status?.state === "running" && <ProgressBar store={store} />}
      {status?.state === "cancelled" && (
        <p class="xw-notice" role="status">
          <b>Cancelled.</b> What had finished is shown. Run the cell again for the rest.
        </p>
      )}
      {errors.map((error) => (
        <p key={error} class="xw-notice xw-notice-error" role="alert">
          {error}
        </p>
      ))}
      {status?.skipped.map((reason) => (
        <p key={reason} class="xw-notice">
          {reason}
        </p>
      ))}
    </div>
  );
}

export function Notes({ store }: { store: Store }) {
  const duplicates = store.stops.value!.duplicatePairs;
  const notes = [...store.status.value!.notes];
  if (duplicates > 0) {
    notes.push(
      `Left out, because they have no ratio: ${counted(duplicates, "pair")} of identical rows.`,
    );
  }
  const settings = store.explainers.value
    .filter(({ detail }) => detail)
    .map(({ title, detail }) => `${title}: ${detail}.`);
  if (settings.length > 0) notes.push(settings.join(" "));
  if (notes.length === 0) return null;
  return (
    <ul class="xw-notes" aria-label="Notes">
      {notes.map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  );
}
