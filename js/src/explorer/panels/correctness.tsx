/** What an explainer claims, against what was measured on the model. */

import { extent } from "d3-array";
import type { TargetedKeyboardEvent } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Scale } from "../../shared/draw/axes";
import { brief } from "../../shared/draw/format";
import { DIRECTIONS, nearestRow, nextRow, type Places } from "../../shared/draw/geometry";
import { useGestures } from "../../shared/draw/hooks";
import { drawRings } from "../../shared/draw/marks";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Empty, Menu, Panel } from "../../shared/ui/controls";
import { SeriesName } from "../../shared/ui/series-name";
import { Chart } from "../checks/chart";
import type { Cells, Series } from "../state/payload";
import type { Store } from "../state/store";
import type { PanelProps } from "./about";
import { Said } from "./answers";
import { useLayer } from "./use-layer";
import { awaitedVerdict } from "./verdict";

const HEIGHT = 320;
const REACH_PX = 14;

interface ClaimsProps {
  store: Store;
  series: Series;
  cells: Cells;
}

/** The inspector is in another tab, and often below the fold. */
function revealInspector(root: Element) {
  requestAnimationFrame(() => {
    const inspector = root.querySelector<HTMLElement>(".xw-inspector");
    if (!inspector) return;
    inspector.tabIndex = -1;
    inspector.focus({ preventScroll: true });
    inspector.scrollIntoView({ block: "nearest" });
  });
}

function Dots(props: ClaimsProps & { x: Scale; y: Scale; width: number }) {
  const { store, series, cells, x, y, width } = props;
  const theme = useTheme();
  const [cell, point] = useState<number>();
  const places = useMemo<Places>(
    () => ({
      x: Float32Array.from(cells.measured, (value) => x(value)),
      y: Float32Array.from(cells.claimed, (value) => y(value)),
      width,
      height: HEIGHT,
    }),
    [cells, width],
  );
  const dots = useLayer(places, [places, theme], (context) => {
    context.fillStyle = seriesColour(theme, series.slot);
    cells.reach.forEach((reach, k) => {
      const half = x(reach) - x(0);
      context.globalAlpha = 0.25;
      context.fillRect(places.x[k]! - half, places.y[k]! - 0.5, 2 * half, 1);
      context.globalAlpha = 0.75;
      context.beginPath();
      context.arc(places.x[k]!, places.y[k]!, 2.4, 0, 2 * Math.PI);
      context.fill();
    });
  });
  const ring = useLayer(places, [places, cell, theme], (context) => {
    context.strokeStyle = theme.ink;
    drawRings(context, places, cell === undefined ? [] : [cell], 7);
  });

  const open = (chosen: number | undefined, { target }: Event) => {
    if (chosen === undefined) return;
    revealInspector((target as Element).closest(".xw")!);
    store.inspect(series.name, [cells.rows[chosen]!]);
  };
  const gestures = useGestures({
    hover: (at) => point(at ? nearestRow(places, at, REACH_PX) : undefined),
    click: (at, event) => open(nearestRow(places, at, REACH_PX), event),
  });
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>) => {
    const direction = DIRECTIONS[event.key];
    if (direction && cell !== undefined) point(nextRow(places, cell, direction) ?? cell);
    else if (direction) point(nearestRow(places, [width / 2, HEIGHT / 2]));
    else if (event.key === "Enter" && !event.shiftKey) open(cell, event);
    else return;
    event.preventDefault();
  };
  return (
    <>
      {dots}
      {ring}
      <div role="status">
        {cell !== undefined && (
          <p class="xw-card">
            <b>
              Row {store.rowName(cells.rows[cell]!)}, {cells.features[cell]}
            </b>
            claimed {brief(cells.claimed[cell]!)}, measured {brief(cells.measured[cell]!)} ±{" "}
            {brief(cells.reach[cell]!, 2)}
          </p>
        )}
      </div>
      <div
        class="xw-stage"
        role="application"
        aria-label="Claims. Arrow keys move between dots, and Enter opens the row."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: an application handles its own keys
        tabIndex={0}
        onKeyDown={onKeyDown}
        onBlur={() => point(undefined)}
        {...gestures}
      />
    </>
  );
}

function Claims(props: ClaimsProps) {
  const { series, cells } = props;
  const theme = useTheme();
  const [low = 0, high = 0] = extent([...cells.claimed, ...cells.measured]);
  const pad = 0.06 * (high - low || Math.abs(high) || 1);
  const domain = [low - pad, high + pad];
  return (
    <Chart
      label={`Claimed against measured values for ${series.title}`}
      height={HEIGHT}
      x={{ title: "Measured on the model", domain }}
      y={{ title: "Claimed", domain }}
      lines={[
        { points: domain.map((end) => [end, end]), colour: theme.ink, width: 1, dashed: true },
      ]}
    >
      {(x, y, width) => <Dots key={series.name} {...props} {...{ x, y, width }} />}
    </Chart>
  );
}

function whyEmpty(store: Store, series: Series): string {
  if (series.slot === null) return "The model's output claims nothing. Choose an explainer.";
  if (store.answerOf(series)) return "There is nothing to draw, since it was not judged.";
  if (store.status.value!.state === "cancelled")
    return `Nothing was measured: the work was cancelled before the check.${store.live.value ? " Resume goes on from there." : ""}`;
  return store.judged.value
    ? awaitedVerdict(store)
    : "Checking correctness needs the model, as it was when it was explained.";
}

export function Correctness({ store, about }: PanelProps) {
  const series = store.activeSeries.value;
  const answer = store.answerOf(series);
  const options = store.series.value.map(({ name, title }) => ({ value: name, label: title }));
  return (
    <Panel
      {...about}
      help={answer?.cells && about.help}
      wide
      tools={
        <Menu label="Claims of" options={options} value={series.name} onChange={store.focus} />
      }
    >
      <div class="xw-evidence">
        {answer?.cells ? (
          <Claims store={store} series={series} cells={answer.cells} />
        ) : (
          <Empty>{whyEmpty(store, series)}</Empty>
        )}
        {answer && (
          <div>
            <SeriesName series={series} />
            <dl>
              <dt>Right?</dt>
              <dd>
                <Said reply={answer.right} />
              </dd>
              <dt>Repeatable?</dt>
              <dd>
                <Said reply={answer.repeatable} />
              </dd>
            </dl>
            {answer.cells && (
              <p class="xw-caption">
                Each bar reaches two standard errors to either side. The error allows for that
                noise, so an exact explainer has none even where its dots scatter. Click a dot to
                open its row.
              </p>
            )}
          </div>
        )}
      </div>
    </Panel>
  );
}
