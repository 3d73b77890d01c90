import { useEffect } from "preact/hooks";
import type { Store } from "./store";

const REST_MS = 150;

/** Tell Python how a panel is set, so that `explorer.figure()` draws what is on the screen. */
export function useViewReport(store: Store, view: object) {
  const text = JSON.stringify(view);
  useEffect(() => {
    const timer = setTimeout(() => store.host.tell({ view: JSON.parse(text) }), REST_MS);
    return () => clearTimeout(timer);
  }, [store, text]);
}
