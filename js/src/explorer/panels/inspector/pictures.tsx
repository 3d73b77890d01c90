/** Pictures side by side, each with every explainer's heat map. */

import { useMemo } from "preact/hooks";
import { brief } from "../../../shared/draw/format";
import { heatImage, Picture, Ramp, Raster } from "../../../shared/draw/raster";
import { useTheme } from "../../../shared/draw/theme";
import type { PictureShape } from "../../../shared/payload";
import { Fetched } from "../../../shared/ui/fetched";
import { SeriesName } from "../../../shared/ui/series-name";
import type { HeatMaps, Questions, Series } from "../../state/payload";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";
import { RowCard, type Side, sideName } from "./row-card";

function usePictures(store: Store, rows: number[]) {
  const { pictures } = store.overview.value!;
  const explainers = store.explainers.value;
  const names = explainers.map(({ name }) => name);
  const fetched = useAnswer(store, "pictures", pictures ? null : { rows, names });
  if (!pictures) return fetched;
  const pick = ({ pixels, peaks }: HeatMaps) => ({
    pixels: rows.map((row) => pixels[row]!),
    peaks: Float32Array.from(rows, (row) => peaks[row]!),
  });
  return {
    answer: {
      pictures: rows.map((row) => pictures[row]!),
      heatMaps: explainers.map(({ heatMaps }) => pick(heatMaps!)),
    },
  };
}

function HeatMap(props: { shape: PictureShape; maps: HeatMaps; place: number; label: string }) {
  const { shape, maps, place, label } = props;
  const { diverging } = useTheme();
  const pixels = maps.pixels[place]!;
  // Both rows share one colour scale, so that a change in size shows.
  const weight = maps.peaks[place]! / (127 * Math.max(...maps.peaks)) || 0;
  const image = useMemo(
    () => heatImage(shape, (pixel) => pixels[pixel]! * weight, diverging),
    [shape, pixels, weight, diverging],
  );
  return <Raster image={image} label={label} />;
}

interface PicturesProps {
  store: Store;
  rows: number[];
  shape: PictureShape;
}

export function Pictures(props: PicturesProps) {
  const { answer, error } = usePictures(props.store, props.rows);
  const explainers = props.store.explainers.value;
  return (
    <Fetched waiting="Fetching these pictures from Python…" error={error}>
      {answer && <Gallery {...props} explainers={explainers} answer={answer} />}
    </Fetched>
  );
}

interface GalleryProps extends Omit<PicturesProps, "rows"> {
  rows: Side[];
  explainers: Series[];
  answer: Questions["pictures"][1];
}

export function Gallery({ store, rows, shape, explainers, answer }: GalleryProps) {
  const { diverging } = useTheme();
  return (
    <div class="xw-scroll">
      <div class="xw-pictures" style={{ "--xw-columns": explainers.length + 1 }}>
        <span />
        <span>Picture</span>
        {explainers.map((series) => (
          <SeriesName key={series.name} series={series} />
        ))}
        {rows.map((row, place) => (
          <>
            <RowCard store={store} side={row} />
            <Picture shape={shape} bytes={answer.pictures[place]!} label={sideName(store, row)} />
            {explainers.map(({ name, title }, k) => (
              <HeatMap
                key={name}
                shape={shape}
                maps={answer.heatMaps[k]!}
                place={place}
                label={`${sideName(store, row)}, by ${title}`}
              />
            ))}
          </>
        ))}
        <span />
        <span />
        {explainers.map(({ name }, k) => {
          const peak = Math.max(...answer.heatMaps[k]!.peaks);
          return (
            <span key={name} class="xw-heat-key">
              <Ramp ramp={diverging} />
              <span>{brief(-peak || 0, 2)}</span>
              <span>{brief(peak, 2)}</span>
            </span>
          );
        })}
      </div>
    </div>
  );
}
