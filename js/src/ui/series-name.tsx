import { Swatch } from "../draw/symbols";
import { seriesColour, useTheme } from "../draw/theme";
import type { Series } from "../state/payload";

/** An explainer's marker and title, the same wherever it is named. */
export function SeriesName({
  series,
}: {
  series: Pick<Series, "title" | "slot"> & { detail?: string };
}) {
  return (
    <span class="xw-series-name" title={series.detail || series.title}>
      <Swatch shape={series.slot} colour={seriesColour(useTheme(), series.slot)} />
      <span>{series.title}</span>
    </span>
  );
}
