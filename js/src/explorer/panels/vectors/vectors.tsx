import { useMemo } from "preact/hooks";
import { type Viewport, WHOLE, windowOn, zoomed } from "../../../shared/draw/viewport";
import { Empty, Menu, Panel, Segmented } from "../../../shared/ui/controls";
import type { Settings } from "../../state/view";
import { fill, type PanelProps } from "../about";
import { thumbnailCanvases } from "./backdrop";
import { Field } from "./field";
import { type Axis, useAxis } from "./plane";
import { type Navigation, ZOOM_STEP } from "./stage";

function ZoomButtons({ navigation: { viewport, move } }: { navigation: Navigation }) {
  const whole = viewport.size === 1;
  const zoom = (factor: number) => () => move((view) => zoomed(view, factor));
  return (
    <span class="xw-segmented">
      <button
        type="button"
        aria-label="Zoom in"
        title="Zoom in (Ctrl + wheel)"
        onClick={zoom(ZOOM_STEP)}
      >
        +
      </button>
      <button type="button" aria-label="Zoom out" disabled={whole} onClick={zoom(1 / ZOOM_STEP)}>
        −
      </button>
      <button type="button" disabled={whole} onClick={() => move(() => WHOLE)}>
        Fit
      </button>
    </span>
  );
}

function viewportOf(window: Settings["window"], x?: Axis, y?: Axis): Viewport {
  if (!(window && x && y)) return WHOLE;
  const along = ({ extent: [from, to] }: Axis, value: number) => (value - from) / (to - from);
  const [left, top] = [along(x, window[0]), 1 - along(y, window[3])];
  return { left, top, size: Math.max(along(x, window[1]) - left, 1 - along(y, window[2]) - top) };
}

function windowOf({ left, top, size }: Viewport, x: Axis, y: Axis): Settings["window"] {
  const ends = [...windowOn(x.extent, left, size), ...windowOn(y.extent, 1 - top - size, size)];
  return size < 1 ? (ends as Settings["window"]) : null;
}

const positions = (titles: string[]) => titles.map((label, value) => ({ value, label }));

export function Vectors({ store, about }: PanelProps) {
  const overview = store.overview.value!;
  const { projections, features, outcomes } = overview;
  const { view } = store;
  // A single feature runs along the bottom, against its one projection.
  const [across, up] = view.get("plane") ?? (features.length === 1 ? [1, 0] : [0, 1]);
  const plane = { x: across, y: up };
  const colours = [...outcomes.map(({ title }) => title), "LLE"];
  const colour = Math.max(0, colours.indexOf(view.get("colour")!));
  const [tool, setTool] = view.use("tool");
  const showThumbnails = view.get("pictures") && overview.thumbnails !== null;

  const thumbnails = useMemo(() => thumbnailCanvases(overview), [overview]);
  const axisOptions = useMemo(
    () => positions([...projections, ...features].map(({ title }) => title)),
    [projections, features],
  );
  const [x, y] = [useAxis(store, plane.x), useAxis(store, plane.y)];
  const axisMenu = (side: "x" | "y") => (
    <Menu
      label={side === "x" ? "Across" : "Up"}
      options={axisOptions}
      value={plane[side]}
      onChange={(to) => view.set({ plane: side === "x" ? [to, up] : [across, to], window: null })}
    />
  );
  const window = view.get("window");
  const viewport = useMemo(() => viewportOf(window, x.axis, y.axis), [window, x.axis, y.axis]);
  const move: Navigation["move"] = (change) =>
    view.set({
      window: windowOf(change(viewportOf(view.get("window"), x.axis, y.axis)), x.axis!, y.axis!),
    });
  const navigation = { tool, viewport, move };

  const active = store.activeSeries.value;
  const others = store.explainers.value.filter((series) => series !== active);
  const second = others.find(({ name }) => name === view.get("beside"));
  const marks = showThumbnails
    ? "Each picture is a row."
    : active.slot === null
      ? "The model has no arrows: choose an explainer above."
      : `Each ${overview.entries ? "dot is a text" : "dot is a row"}, and its arrow is its explanation under ${active.title}.`;
  return (
    <Panel
      {...about}
      help={fill(about.help, { marks, breaks: overview.words.breaks })}
      pending={store.pending.value}
      wide={second !== undefined}
      tools={
        <>
          <Segmented
            label="What dragging does"
            options={[
              { value: "lasso", label: "Lasso" },
              { value: "pan", label: "Pan" },
            ]}
            value={tool}
            onChange={setTool}
          />
          <ZoomButtons navigation={navigation} />
        </>
      }
    >
      {x.axis && y.axis ? (
        <div class="xw-fields">
          {(second ? [active, second] : [active]).map((series, place) => (
            <Field
              key={place}
              store={store}
              series={series}
              axes={[x.axis!, y.axis!]}
              outcome={outcomes[colour] ?? null}
              thumbnails={thumbnails}
              showThumbnails={showThumbnails}
              navigation={navigation}
              beside={second && (place ? active : second)}
            />
          ))}
        </div>
      ) : (
        <Empty>{x.error ?? y.error ?? "Fetching this feature from Python…"}</Empty>
      )}
      <div class="xw-options">
        {axisOptions.length > 2 && axisMenu("x")}
        {axisOptions.length > 2 && axisMenu("y")}
        {thumbnails && (
          <Menu
            label="Show"
            options={[
              { value: true, label: "Pictures" },
              { value: false, label: "Arrows" },
            ]}
            value={showThumbnails}
            onChange={(pictures) => view.set({ pictures })}
          />
        )}
        <Menu
          label="Colour"
          options={positions(colours)}
          value={colour}
          onChange={(position) => view.set({ colour: colours[position]! })}
        />
        {others.length > 0 && (
          <Menu
            label="Beside"
            options={[
              { value: null, label: "Nothing" },
              ...others.map(({ name, title }) => ({ value: name, label: title })),
            ]}
            value={second?.name ?? null}
            onChange={(beside) => view.set({ beside })}
          />
        )}
      </div>
    </Panel>
  );
}
