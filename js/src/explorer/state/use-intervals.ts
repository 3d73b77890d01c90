/** Intervals on astuteness and area, which Python finds for one radius at a time. */

import { useEffect } from "preact/hooks";
import type { Interval } from "./lookup";
import type { Intervals } from "./payload";
import type { Store } from "./store";

// Each request is a pass over all pairs, so it waits until a drag has clearly ended.
const REST_MS = 350;

/** The bands of one explainer at the current radius, if they have come. */
export function bandsOf(store: Store, name: string) {
  const found = store.part<Intervals>("intervals").value;
  const bands = found?.r === store.r.value ? found.bands[found.names.indexOf(name)] : undefined;
  return bands && { lams: found!.lams, ...bands };
}

export function intervalAtLam(store: Store, name: string, score: string) {
  const bands = bandsOf(store, name);
  const stop = bands?.lams.indexOf(store.lam.value) ?? -1;
  return stop < 0
    ? undefined
    : (bands![score as "area" | "astuteness"].map((ends) => ends[stop]) as Interval);
}

/** Draws nothing. It asks for the intervals whenever the sliders rest where there are none. */
export function IntervalRequests({ store }: { store: Store }) {
  const [r, lam, status] = [store.r.value, store.lam.value, store.status.value!];
  const { slice, exact } = store.active.value;
  const wanted =
    status.state !== "running" &&
    exact &&
    slice.pairs > 0 &&
    status.names.some((name) => !intervalAtLam(store, name, "area"));
  useEffect(() => {
    if (!wanted) return;
    let sent = false;
    const timer = setTimeout(() => {
      sent = true;
      store.host.tell({ intervals: { r, lam, lams: store.lamStops.peek(), names: status.names } });
    }, REST_MS);
    return () => {
      clearTimeout(timer);
      if (sent) store.host.tell({ intervals: null });
    };
  }, [wanted, r, lam, status]);
  return null;
}
