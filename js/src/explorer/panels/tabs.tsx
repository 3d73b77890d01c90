/** Everything beyond the first screen, one click away. */

import type { TargetedKeyboardEvent } from "preact";
import { Leaders } from "../features/panels";
import { suits } from "../features/payload";
import type { Store } from "../state/store";
import { Conclusion } from "./conclusions";
import { Panels } from "./index";

function moveFocus(event: TargetedKeyboardEvent<HTMLElement>) {
  const tabs = [...event.currentTarget.children] as HTMLElement[];
  const at = tabs.indexOf(event.target as HTMLElement);
  const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  tabs.at(to)!.focus();
}

function panelsOf(store: Store, tab: string) {
  const { leftOut } = store.status.value!;
  return store.overview.value!.panels.filter(
    (one) => one.tab === tab && !leftOut.includes(one.name) && suits(store, one.name),
  );
}

function Opened({ store, tab }: { store: Store; tab: string }) {
  const [more, setMore] = store.view.use("more");
  const own = panelsOf(store, tab);
  const named = (folded: boolean) => own.filter((one) => one.folded === folded);
  const [first, further] = named(false).length ? [named(false), named(true)] : [own, []];
  return (
    <div role="tabpanel" aria-label={tab}>
      {tab === store.about("importance")!.tab ? (
        <Leaders store={store} />
      ) : (
        <Conclusion store={store} tab={tab} />
      )}
      <Panels names={first.map(({ name }) => name)} store={store} />
      {further.length > 0 && (
        <button
          type="button"
          class="xw-button xw-more"
          aria-expanded={more}
          onClick={() => setMore(!more)}
        >
          {more ? "Show less" : `More: ${further.map(({ title }) => title).join(" · ")}`}
        </button>
      )}
      {more && <Panels names={further.map(({ name }) => name)} store={store} />}
    </div>
  );
}

export function Tabs({ store }: { store: Store }) {
  const tabs = store.status.value!.tabs.filter((tab) => panelsOf(store, tab).length > 0);
  const open = tabs.find((name) => name === store.tab.value);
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
            onClick={() => store.view.set({ tab: name === open ? "" : name })}
          >
            {name}
          </button>
        ))}
      </div>
      {open && <Opened store={store} tab={open} />}
    </>
  );
}
