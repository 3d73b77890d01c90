/** What pointing at a row shows: its neighbours within r, and a card that names it. */

import { useMemo } from "preact/hooks";
import { shorten } from "../../../shared/draw/axes";
import { counted } from "../../../shared/draw/format";
import { isVisible, type Places } from "../../../shared/draw/geometry";
import {
  drawLinks,
  drawRings,
  drawSpotlight,
  MOST_SHAPED_MARKERS,
} from "../../../shared/draw/marks";
import { useTheme } from "../../../shared/draw/theme";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";
import { Outcomes } from "../outcomes";
import { useLayer } from "../use-layer";
import { drawThumbnail, type Thumbnails } from "./backdrop";

// With more neighbours than this, lines to them would merge into a blot.
const MOST_SPOKES = 250;
const MOST_NAMED = 3;

export function useNeighbours(store: Store, row: number | undefined) {
  const r = store.r.value;
  const known = useMemo(
    () => (row === undefined ? undefined : store.knownNeighbours(row)),
    [row, r, ...store.neighbourTables.map((part) => part.value)],
  );
  const question = row === undefined || known ? null : { row, r };
  const { answer, error } = useAnswer(store, "neighbours", question);
  return {
    neighbours: useMemo(() => known ?? (answer && [...answer.rows]), [known, answer]),
    error,
    wanted: row !== undefined,
  };
}

/** A projection draws a missing number at its column's mean, so the card says which they are. */
function MissingNumbers({ store, row }: { store: Store; row: number }) {
  const { features, values } = store.overview.value!;
  const titles = features
    .filter((_, k) => values && Number.isNaN(values.flat[row * values.width + k]))
    .map(({ title }) => shorten(title, 18));
  if (titles.length === 0) return null;
  const named = titles.length > MOST_NAMED ? counted(titles.length, "number") : titles.join(", ");
  return <span>{named} missing</span>;
}

type CardProps = ReturnType<typeof useNeighbours> & {
  store: Store;
  row: number;
  corner?: Record<string, string>;
};

export function RowCard({ store, row, corner, neighbours, error, wanted }: CardProps) {
  return (
    <div class="xw-card" role="status" style={corner}>
      <b>Row {store.rowName(row)}</b>
      <Outcomes overview={store.overview.value!} of={row} />
      <MissingNumbers store={store} row={row} />
      {neighbours ? (
        <span>{counted(neighbours.length, "neighbour")} within r</span>
      ) : (
        wanted && <span>{error ? `Neighbours: ${error}` : "Finding neighbours…"}</span>
      )}
    </div>
  );
}

interface HoverProps {
  store: Store;
  places: Places;
  thumbnails: Thumbnails | null;
}

function Highlight({ store, places, thumbnails, rows }: HoverProps & { rows: number[] }) {
  const theme = useTheme();
  const [row, partner] = rows as [number, number?];
  const wantsNeighbours = partner === undefined && store.overview.value!.joinsRows;
  const found = useNeighbours(store, wantsNeighbours ? row : undefined);
  const { neighbours } = found;
  const layer = useLayer(
    places,
    [theme, places, rows, row, partner, neighbours, thumbnails],
    (context) => {
      const others = partner === undefined ? (neighbours ?? []) : [partner];
      if (partner !== undefined || neighbours) {
        context.fillStyle = `${theme.paper}80`;
        const radius = places.x.length > MOST_SHAPED_MARKERS ? 1.5 : 4;
        drawSpotlight(context, places, [row, ...others], radius);
      }
      context.strokeStyle = theme.ink;
      if (others.length <= MOST_SPOKES) {
        context.globalAlpha = Math.max(0.16, 1 / Math.sqrt(others.length));
        const spokes = others.map((j) => ({ i: row, j }));
        drawLinks(context, places, spokes);
      }
      context.globalAlpha = 1;
      context.lineWidth = 1.8;
      drawRings(context, places, rows, 7);
      context.fillStyle = theme.ink;
      for (const one of rows) {
        const thumbnail = thumbnails?.get(one);
        if (thumbnail) drawThumbnail(context, thumbnail, [places.x[one]!, places.y[one]!], 42);
      }
    },
  );
  // The card sits in the corner farthest from the row, clear of most of its neighbours.
  const corner = {
    [places.x[row]! > places.width / 2 ? "left" : "right"]: "6px",
    [places.y[row]! > places.height / 2 ? "top" : "bottom"]: "6px",
  };
  return (
    <>
      {layer}
      {partner === undefined && isVisible(places, row) && (
        <RowCard {...{ store, row, corner, ...found }} />
      )}
    </>
  );
}

export function Hover(props: HoverProps) {
  const rows = props.store.hovered.value;
  return rows.length > 0 ? <Highlight {...props} rows={rows} /> : null;
}
