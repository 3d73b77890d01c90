import { useMemo, useState } from "preact/hooks";
import { columnFormat, count } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Empty, Panel } from "../../shared/ui/controls";
import { Meter } from "../../shared/ui/meter";
import type { Pair } from "../state/lookup";
import type { Store } from "../state/store";
import { shownPair } from "./inspector/subject";

const PAGE = 8;

function Pager({ page, pages, turn }: { page: number; pages: number; turn(page: number): void }) {
  return (
    <span class="xw-segmented">
      <button
        type="button"
        aria-label="Worse pairs"
        disabled={page === 0}
        onClick={() => turn(page - 1)}
      >
        ←
      </button>
      <button
        type="button"
        aria-label="Milder pairs"
        disabled={page >= pages - 1}
        onClick={() => turn(page + 1)}
      >
        →
      </button>
    </span>
  );
}

function PairTable({ store, pairs }: { store: Store; pairs: Pair[] }) {
  const reading = store.active.value;
  const { series, slice } = reading;
  const breaking = store.breaking(reading) ?? 0;
  const inspected = shownPair(slice.worst, store.selection.value);
  const writeDistance = columnFormat(pairs.map(({ distance }) => distance));
  const writeRatio = columnFormat(pairs.map(({ ratio }) => ratio));
  // Rows slide under a resting pointer, which must not take the scatter plot's keyboard cursor.
  const hover = (rows: number[]) => () => store.hover(rows);
  const leave = () =>
    (store.sampled.peek() || store.hovered.peek().length === 2) && store.hover([]);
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
          const { i, j, distance, ratio } = pair;
          // A sampled point is no row, so its pair names the same row twice.
          const rows = i === j ? [i] : [i, j];
          const rank = slice.worst.indexOf(pair);
          return (
            <tr
              key={rank}
              data-active={pair === inspected}
              onPointerMove={hover(rows)}
              onClick={() => store.select(rows)}
            >
              <th scope="row">
                <span class="xw-rank">{rank + 1}</span>
                <button type="button" onFocus={hover(rows)} onBlur={leave}>
                  {rows.map(store.rowName).join(" and ")}
                </button>
              </th>
              <td>{writeDistance(distance)}</td>
              <td>
                <Meter share={ratio / slice.scores.maxRatio} />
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

export function WorstPairs({ store }: { store: Store }) {
  const { series, slice, exact } = store.active.value;
  const [paging, setPaging] = useState<{ page: number; of: string }>();
  // Clicking a pair selects two rows, which must not shrink the list that was clicked.
  const filter = store.selection.value.length > 2 ? store.selected.value : null;
  const touching = filter ? slice.worst.filter(({ i, j }) => filter[i] || filter[j]) : [];
  const pairs = touching.length > 0 ? touching : slice.worst;
  const { rowLabels } = store.overview.value!;
  const hasLongLabels = useMemo(() => rowLabels?.some(({ length }) => length > 6), [rowLabels]);
  const list = JSON.stringify([series.name, slice.radius, pairs.length]);
  const page = paging?.of === list ? paging.page : 0;
  return (
    <Panel
      name="pairs"
      title="Worst pairs"
      help={
        filter
          ? `${touching.length > 0 ? "Those" : "None"} of the ${count(slice.worst.length)} worst pairs for ${series.title} ${touching.length > 0 ? "that hold" : "holds"} a selected row.`
          : `The ${store.sampled.value ? "rows" : "near pairs"} with the largest ratios for ${series.title}. Click one to inspect it.`
      }
      pending={!exact}
      wide={hasLongLabels}
      tools={
        <Pager
          page={page}
          pages={Math.ceil(pairs.length / PAGE)}
          turn={(to) => setPaging({ page: to, of: list })}
        />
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
