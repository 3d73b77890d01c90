import { useMemo, useState } from "preact/hooks";
import { columnFormat, count } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Empty, Panel } from "../../shared/ui/controls";
import { Meter } from "../../shared/ui/meter";
import type { Pair } from "../state/lookup";
import type { Store } from "../state/store";
import { fill, type PanelProps } from "./about";
import { clickedCopy, shownPair } from "./inspector/subject";

const PAGE = 8;

function PairTable({ store, pairs }: { store: Store; pairs: Pair[] }) {
  const reading = store.active.value;
  const { series, slice } = reading;
  const breaking = store.breaking(reading) ?? 0;
  const inspected = clickedCopy(store) ?? shownPair(slice.worst, store.selection.value);
  const writeDistance = columnFormat(pairs.map(({ distance }) => distance));
  const writeRatio = columnFormat(pairs.map(({ ratio }) => ratio));
  // Rows slide under a resting pointer, which must not take the scatter plot's keyboard cursor.
  const hover = (rows: number[]) => () => store.hover(rows);
  const leave = () =>
    (!store.overview.peek()!.joinsRows || store.hovered.peek().length === 2) && store.hover([]);
  return (
    <table
      aria-label="Worst pairs"
      style={{ "--xw-accent": seriesColour(useTheme(), series.slot) }}
    >
      <thead>
        <tr>
          <th scope="col">Rows</th>
          <th scope="col">Distance</th>
          <th scope="col">Ratio</th>
        </tr>
      </thead>
      <tbody onPointerLeave={leave}>
        {pairs.map((pair) => {
          const { i, j, partner, distance, ratio } = pair;
          // A sampled point is no row, so its pair names the same row twice.
          const rows = i === j ? [i] : [i, j];
          const rank = slice.worst.indexOf(pair);
          return (
            <tr
              key={rank}
              data-active={pair === inspected}
              onPointerMove={hover(rows)}
              onClick={() => store.select(rows, partner)}
            >
              <th scope="row">
                <span class="xw-rank">{rank + 1}.</span>
                <button type="button" onFocus={hover(rows)} onBlur={leave}>
                  {rows.map(store.rowName).join(" and ")}
                  {partner && <span class="xw-soft"> after {partner}</span>}
                </button>
              </th>
              <td>{writeDistance(distance)}</td>
              <td>
                <Meter share={ratio / slice.scores.max_ratio!} />
                <span class="xw-aligned">{writeRatio(ratio)}</span>
                <span class="xw-over xw-alarm">{rank < breaking && "> λ"}</span>
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

export function WorstPairs({ store, about }: PanelProps) {
  const { series, slice, exact } = store.active.value;
  const [paging, setPaging] = useState<{ page: number; of: string }>();
  // Clicking a pair selects two rows, which must not shrink the list that was clicked.
  const filter = store.selection.value.length > 2 ? store.selected.value : null;
  const touching = filter ? slice.worst.filter(({ i, j }) => filter[i] || filter[j]) : [];
  const pairs = touching.length > 0 ? touching : slice.worst;
  const { rowLabels } = store.overview.value!;
  const hasLongLabels = useMemo(() => rowLabels?.some(({ length }) => length > 10), [rowLabels]);
  const list = JSON.stringify([series.name, slice.radius, pairs.length]);
  const page = paging?.of === list ? paging.page : 0;
  const last = (page + 1) * PAGE >= pairs.length;
  const turn = (by: number) => () => setPaging({ page: page + by, of: list });
  return (
    <Panel
      {...about}
      name="pairs"
      help={
        filter
          ? `${touching.length > 0 ? "Those" : "None"} of the ${count(slice.worst.length)} worst pairs for ${series.title} ${touching.length > 0 ? "that hold" : "holds"} a selected row.`
          : fill(about.help, { near: store.words.value.near, explainer: series.title })
      }
      pending={!exact}
      wide={hasLongLabels}
      tools={
        <span class="xw-segmented">
          <button type="button" aria-label="Worse pairs" disabled={page === 0} onClick={turn(-1)}>
            ←
          </button>
          <button type="button" aria-label="Milder pairs" disabled={last} onClick={turn(1)}>
            →
          </button>
        </span>
      }
    >
      {pairs.length > 0 ? (
        <PairTable store={store} pairs={pairs.slice(page * PAGE, (page + 1) * PAGE)} />
      ) : (
        <Empty>No near pairs at this radius</Empty>
      )}
    </Panel>
  );
}
