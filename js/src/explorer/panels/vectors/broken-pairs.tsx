/** The red lines between pairs that break λ: the only layer that the λ slider repaints. */

import { useMemo } from "preact/hooks";
import { count, counted } from "../../../shared/draw/format";
import type { Places } from "../../../shared/draw/geometry";
import { drawBroken } from "../../../shared/draw/marks";
import { useTheme } from "../../../shared/draw/theme";
import type { Series } from "../../state/payload";
import type { Store } from "../../state/store";
import { useLayer } from "../use-layer";

interface BrokenProps {
  store: Store;
  series: Series;
}

/** The worst pairs, as far down the list as they break λ. */
export function useBroken(store: Store, series: Series) {
  const reading = store.readingOf(series);
  const { worst } = reading.slice;
  const total = store.breaking(reading);
  const drawn = Math.min(total ?? 0, worst.length);
  return { total, links: useMemo(() => worst.slice(0, drawn), [worst, drawn]) };
}

export function BrokenPairs({ store, series, places }: BrokenProps & { places: Places }) {
  const { links } = useBroken(store, series);
  const { alarm } = useTheme();
  return useLayer(places, [links, places, alarm], (context) => {
    context.strokeStyle = alarm;
    drawBroken(context, places, links);
  });
}

/** `most` is for a plot that draws only so many, and as lines. */
export function BrokenCaption({ store, series, most }: BrokenProps & { most?: number }) {
  const { total, links } = useBroken(store, series);
  if (total === undefined) return null;
  const drawn = Math.min(links.length, most ?? total);
  return (
    <span>
      <span class={store.overview.value!.joinsRows || most ? "xw-link-key" : "xw-ring-key"} />
      {total > drawn && `worst ${count(drawn)} of `}
      {counted(total, store.words.value.counted)} over λ
    </span>
  );
}
