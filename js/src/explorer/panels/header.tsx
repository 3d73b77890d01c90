/** What is explained, how far the work has come, and what went wrong. */

import { Errors, Menu } from "../../shared/ui/controls";
import { Popover } from "../../shared/ui/popover";
import { PresentButton } from "../../shared/ui/present";
import type { Store } from "../state/store";
import { ExportMenu } from "./export-menu";

function Settings({ store }: { store: Store }) {
  const menus = store.live.value ? (store.choices.value?.menus ?? []) : [];
  const { facts, words } = store.overview.value!;
  return (
    <Popover label="Settings" class="xw-settings">
      <div class="xw-pickers">
        {menus.map(({ option, title, items, chosen }) => (
          <Menu
            key={option}
            label={title}
            options={items.map((label, value) => ({ value, label }))}
            value={store.asked.value?.option === option ? store.asked.value.position : chosen}
            onChange={(position) => store.choose(option, position)}
          />
        ))}
      </div>
      <p>
        {facts.join(" · ")} · <b class="xw-protocol">{words.protocol}</b>
      </p>
      <ul class="xw-notes" aria-label="Explainers' settings">
        {store.explainers.value.map(
          ({ name, title, detail }) => detail && <li key={name}>{`${title}: ${detail}.`}</li>,
        )}
      </ul>
    </Popover>
  );
}

function Progress({ store }: { store: Store }) {
  const { label = "Working", fraction = 0 } = store.progress.value ?? {};
  return (
    <div class="xw-progress">
      <span role="status">{label}</span>
      <progress aria-label="Progress" value={fraction} />
      <button type="button" class="xw-button" onClick={store.host.cancel}>
        Cancel
      </button>
    </div>
  );
}

function Cancelled({ store }: { store: Store }) {
  return (
    <div class="xw-progress">
      <span role="status">
        <b>Cancelled.</b>{" "}
        {store.choices.value?.cancelled
          ? "The settings are as before."
          : "What had finished is shown."}
      </span>
      {store.live.value && (
        <button type="button" class="xw-button" onClick={() => store.host.tell({ resume: true })}>
          Resume
        </button>
      )}
    </div>
  );
}

const ZERO_IS_FAR = "as zero lies far outside the data";

/** The overview can come before the explainers, whose baselines are then not among its facts. */
function headline(store: Store): string {
  const all = store.overview.value?.facts ?? [];
  const units = all.at(-1)?.includes("standardised") ? ["in standard deviations"] : [];
  const facts = [...all.slice(0, -1), ...units];
  const fromMean = store.explainers.value.some(({ detail }) => detail.includes(ZERO_IS_FAR));
  const baselines = fromMean ? [`mean baseline, ${ZERO_IS_FAR}`] : [];
  return [...new Set([...baselines, ...facts])].join(" · ");
}

export function Header({ store }: { store: Store }) {
  const overview = store.overview.value;
  const status = store.status.value;
  const cancelled = status?.state === "cancelled" || store.choices.value?.cancelled;
  const working = status?.state === "running" || store.choices.value?.changing;
  return (
    <div class="xw-header">
      <div class="xw-title">
        <p class="xw-facts">
          {overview?.explained && (
            <>
              Explaining the <b>{overview.explained}</b> ·{" "}
            </>
          )}
          {overview && headline(store)}
        </p>
        {working && store.live.value && <Progress store={store} />}
        {!working && cancelled && <Cancelled store={store} />}
        <div class="xw-header-actions">
          {overview && <Settings store={store} />}
          <PresentButton host={store.host} presenting={store.presenting.value} />
          {store.live.value && store.ready.value && <ExportMenu store={store} />}
        </div>
      </div>
      <Errors errors={[status?.error, store.problem.value]} />
    </div>
  );
}

export function Notes({ store }: { store: Store }) {
  const { notes = [], skipped = [] } = store.status.value ?? {};
  if (notes.length + skipped.length === 0) return null;
  return (
    <ul class="xw-notice xw-remarks" aria-label="Notes">
      {[...notes, ...skipped].map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  );
}
