/** Everything beyond the first screen, one click away. */

import type { TargetedKeyboardEvent } from "preact";
import type { Store } from "../state/store";
import { useViewReport } from "../state/use-view";
import { Panels } from "./index";

const TITLES: Record<string, string> = {
  rows: "Rows and worst pairs",
  pairs: "Pairs as dots",
  breakdown: "Where it breaks",
  radius: "Radius",
  noise: "Sampling noise",
  faithfulness: "Faithfulness",
  field_metrics: "Other metrics",
  guarantees: "Guarantees",
  layers: "Layers",
};

const panelsOf = (tab: string) =>
  tab === "rows" ? ["distributions", "worst_pairs", "inspector"] : [tab];

function moveFocus(event: TargetedKeyboardEvent<HTMLElement>) {
  const tabs = [...event.currentTarget.children] as HTMLElement[];
  const at = tabs.indexOf(event.target as HTMLElement);
  const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  tabs.at(to)!.focus();
}

export function Tabs({ store }: { store: Store }) {
  const { tabs } = store.status.value!;
  const open = tabs.find((name) => name === store.tab.value);
  useViewReport(store, { opened: open ? panelsOf(open) : [] });
  if (tabs.length === 0) return null;
  return (
    <>
      <div class="xw-tabs" role="tablist" aria-label="Look closer" onKeyDown={moveFocus}>
        {tabs.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={name === open}
            tabIndex={name === (open ?? tabs[0]) ? 0 : -1}
            onClick={() => {
              store.chosenTab.value = name === open ? "" : name;
            }}
          >
            {TITLES[name]}
          </button>
        ))}
      </div>
      {open && (
        <div role="tabpanel" aria-label={TITLES[open]}>
          <Panels names={panelsOf(open)} store={store} />
        </div>
      )}
    </>
  );
}
