/** Pictures side by side, each with every explainer's heat map, and the change in both. */

import { max, range } from "d3-array";
import { brief, percent } from "../../../shared/draw/format";
import { heatImage, Picture, Ramp, Raster, rasterise } from "../../../shared/draw/raster";
import { channels, useTheme } from "../../../shared/draw/theme";
import type { PictureShape } from "../../../shared/payload";
import { SeriesName } from "../../../shared/ui/series-name";
import { contrast } from "./feature-bars";
import { MARK, MarkKey, peakOf } from "./marks";
import type { Side, ViewProps } from "./sides";

/** The first picture, faint, under the pixels that differ; and by how much they do at most. */
function markedPixels(shape: PictureShape, [first, second]: Side[]) {
  const [own, mark] = [range(shape.channels), channels(MARK)];
  const gap = (at: number) => Math.abs(second!.values[at]! - first!.values[at]!);
  const gaps = range(shape.width * shape.height).map(
    (pixel) => max(own, (k) => gap(pixel * shape.channels + k))!,
  );
  const most = max(gaps)!;
  const image = rasterise(shape, (pixel) => {
    const ghost = 245 - 0.2 * first!.values[pixel * shape.channels]!;
    return mark.map((level) => ghost + (level - ghost) * (gaps[pixel]! / most || 0));
  });
  return { image, most };
}

export function Pictures({ store, sides, explainers }: ViewProps) {
  const { diverging } = useTheme();
  const shape = store.overview.value!.picture!;
  const marked = sides.length === 2 && markedPixels(shape, sides);
  const maps = explainers.map((_, k) => {
    const own = sides.map((side) => side.attributions[k]!.values);
    return marked ? [...own, contrast(own)] : own;
  });
  // Both rows and their change share one colour scale, so that a change in size shows.
  const peaks = maps.map(peakOf);
  const heatMaps = (place: number, name: string) =>
    explainers.map(({ title }, k) => {
      const heat = (pixel: number) => maps[k]![place]![pixel]! / peaks[k]! || 0;
      return (
        <Raster key={k} image={heatImage(shape, heat, diverging)} label={`${name}, by ${title}`} />
      );
    });
  return (
    <div class="xw-scroll">
      <div
        class="xw-pictures"
        data-across={explainers.length === 1}
        style={{ "--xw-columns": explainers.length + 1, "--xw-sides": marked ? 3 : 1 }}
      >
        <span />
        <span>Picture</span>
        {explainers.map((series) => (
          <SeriesName key={series.name} series={series} />
        ))}
        {sides.map((side, place) => (
          <>
            {side.card}
            <Picture shape={shape} bytes={side.values as Uint8Array} label={side.name} />
            {heatMaps(place, side.name)}
          </>
        ))}
        {marked && (
          <>
            <div class="xw-change-card">Change</div>
            <Raster image={marked.image} label="The pixels that differ" />
            {heatMaps(2, "Change")}
          </>
        )}
        <span />
        <span>
          {marked && (
            <MarkKey>{`Differs, by up to ${percent(marked.most, 255)} of the range`}</MarkKey>
          )}
        </span>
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
