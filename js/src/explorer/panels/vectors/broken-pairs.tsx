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
function useBroken(store: Store, series: Series) {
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

export function BrokenCaption({ store, series }: BrokenProps) {
  const { total, links } = useBroken(store, series);
  if (total === undefined) return null;
  return (
    <span>
      <span class={store.overview.value!.joinsRows ? "xw-link-key" : "xw-ring-key"} />
      {total > links.length && `worst ${count(links.length)} of `}
      {counted(total, store.words.value.counted)} over λ
    </span>
  );
}
