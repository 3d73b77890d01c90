/** What is explained, how far the work has come, and what went wrong. */

import type { Store } from "../state/store";

function ProgressBar({ store }: { store: Store }) {
  const { label = "Working", fraction = 0 } = store.progress.value ?? {};
  return (
    <div class="xw-progress">
      <span role="status">{label}</span>
      <progress aria-label="Progress" value={fraction} />
      <button type="button" class="xw-button" onClick={() => store.host.tell({ cancel: true })}>
        Cancel
      </button>
    </div>
  );
}

export function Header({ store }: { store: Store }) {
  const overview = store.overview.value;
  const status = store.status.value;
  const errors = [status?.error, store.problem.value].filter(Boolean);
  const settings = store.explainers.value
    .filter(({ detail }) => detail)
    .map(({ title, detail }) => `${title}: ${detail}.`);
  return (
    <div class="xw-header">
      <h3>How stable are these explanations?</h3>
      <p class="xw-facts">
        {overview?.explained && (
          <>
            Explaining the <b>{overview.explained}</b> ·{" "}
          </>
        )}
        {overview?.facts.join(" · ")}
      </p>
      <ul class="xw-notes" aria-label="Settings and notes">
        {settings.length > 0 && <li>{settings.join(" ")}</li>}
        {status?.notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
      </ul>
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
      {status && status.skipped.length > 0 && (
        <div class="xw-notice">
          {status.skipped.map((reason) => (
            <p key={reason}>{reason}</p>
          ))}
        </div>
      )}
    </div>
  );
}
