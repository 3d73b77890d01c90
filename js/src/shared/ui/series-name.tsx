import { Swatch } from "../draw/symbols";
import { seriesColour, useTheme } from "../draw/theme";
import { memo } from "./memo";

type Named = { title: string; slot: number | null; detail?: string };

/** An explainer's marker and title, the same wherever it is named. */
export const SeriesName = memo(({ series }: { series: Named }) => (
  <span class="xw-series-name" title={series.detail || series.title}>
    <Swatch shape={series.slot} colour={seriesColour(useTheme(), series.slot)} />
    <span>{series.title}</span>
  </span>
));
