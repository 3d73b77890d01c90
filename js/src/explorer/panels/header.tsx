/** What is explained, how far the work has come, and what went wrong. */

import { Errors, Menu } from "../../shared/ui/controls";
import type { Store } from "../state/store";
import { ExportMenu } from "./export-menu";

/** Which class and output are explained, and in which norm. */
function Pickers({ store }: { store: Store }) {
  const menus = store.live.value ? (store.choices.value?.menus ?? []) : [];
  return (
    <div class="xw-pickers">
      {menus.map(({ option, title, items, chosen }) => (
        <Menu
          key={option}
          label={title}
          options={items.map((label, value) => ({ value, label }))}
          value={chosen}
          onChange={(position) => store.host.tell({ choose: option, position })}
        />
      ))}
    </div>
  );
}

function Actions({ store }: { store: Store }) {
  const presenting = store.presenting.value ?? false;
  return (
    <div class="xw-header-actions">
      <button
        type="button"
        class="xw-button"
        aria-pressed={presenting}
        title="Large type and thick lines, for a projector"
        onClick={() => store.host.setTrait("presenting", !presenting)}
      >
        Present
      </button>
      {store.live.value && store.ready.value && <ExportMenu store={store} />}
    </div>
  );
}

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
  const working = status?.state === "running" || store.choices.value?.changing;
  const settings = store.explainers.value
    .filter(({ detail }) => detail)
    .map(({ title, detail }) => `${title}: ${detail}.`);
  return (
    <div class="xw-header">
      <div class="xw-title">
        <h3>How stable are these explanations?</h3>
        <Pickers store={store} />
        <Actions store={store} />
      </div>
      <p class="xw-facts">
        {overview?.explained && (
          <>
            Explaining the <b>{overview.explained}</b> ·{" "}
          </>
        )}
        {overview && (
          <>
            {overview.facts.join(" · ")} · <b class="xw-protocol">{overview.words.protocol}</b>
          </>
        )}
      </p>
      <ul class="xw-notes" aria-label="Settings and notes">
        {settings.length > 0 && <li>{settings.join(" ")}</li>}
        {status?.notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
      </ul>
      {working && store.live.value && <ProgressBar store={store} />}
      {status?.state === "cancelled" && (
        <p class="xw-notice" role="status">
          <b>Cancelled.</b> What had finished is shown. Run the cell again for the rest.
        </p>
      )}
      <Errors errors={[status?.error, store.problem.value]} />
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
