/** Pictures side by side, each with every explainer's heat map. */

import { brief } from "../../../shared/draw/format";
import { heatImage, Picture, Ramp, Raster } from "../../../shared/draw/raster";
import { useTheme } from "../../../shared/draw/theme";
import { SeriesName } from "../../../shared/ui/series-name";
import type { ViewProps } from "./sides";

export function Pictures({ store, sides, explainers }: ViewProps) {
  const { diverging } = useTheme();
  const shape = store.overview.value!.picture!;
  // Both rows share one colour scale, so that a change in size shows.
  const peaks = explainers.map((_, k) =>
    Math.max(...sides.map((one) => one.attributions[k]!.peak)),
  );
  return (
    <div class="xw-scroll">
      <div class="xw-pictures" style={{ "--xw-columns": explainers.length + 1 }}>
        <span />
        <span>Picture</span>
        {explainers.map((series) => (
          <SeriesName key={series.name} series={series} />
        ))}
        {sides.map((side) => (
          <>
            {side.card}
            <Picture shape={shape} bytes={side.values as Uint8Array} label={side.name} />
            {side.attributions.map(({ values, peak }, k) => {
              const weight = peak / (127 * peaks[k]!) || 0;
              const image = heatImage(shape, (pixel) => values[pixel]! * weight, diverging);
              return (
                <Raster key={k} image={image} label={`${side.name}, by ${explainers[k]!.title}`} />
              );
            })}
          </>
        ))}
        <span />
        <span />
        {peaks.map((peak, k) => (
          <span key={k} class="xw-heat-key">
            <Ramp ramp={diverging} />
            <span>{brief(-peak || 0, 2)}</span>
            <span>{brief(peak, 2)}</span>
          </span>
        ))}
      </div>
    </div>
  );
}
