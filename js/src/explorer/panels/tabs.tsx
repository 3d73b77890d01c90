/** Everything beyond the first screen, one click away. */

import type { TargetedKeyboardEvent } from "preact";
import type { Store } from "../state/store";
import { useViewReport } from "../state/use-view";
import { Panels } from "./index";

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
  const opened = store.overview.value!.panels.flatMap(({ name, tab }) =>
    tab === open ? name : [],
  );
  useViewReport(store, { opened });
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
            {name}
          </button>
        ))}
      </div>
      {open && (
        <div role="tabpanel" aria-label={open}>
          <Panels names={opened} store={store} />
        </div>
      )}
    </>
  );
}
