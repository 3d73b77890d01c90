import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { useWidth } from "../../../shared/draw/hooks";
import { type Viewport, WHOLE, windowOn, zoomed } from "../../../shared/draw/viewport";
import { Empty, Menu, Panel, Segmented } from "../../../shared/ui/controls";
import { SeriesName } from "../../../shared/ui/series-name";
import type { Store } from "../../state/store";
import type { Settings } from "../../state/view";
import { fill, type PanelProps } from "../about";
import { thumbnailCanvases } from "./backdrop";
import { Beeswarm } from "./beeswarm";
import type { Coloured } from "./colouring";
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

function Measured({ of, draw }: { of: Coloured; draw(width: number): ComponentChildren }) {
  const [ref, width] = useWidth();
  return (
    <div ref={ref}>
      {of.beside && <SeriesName series={of.series} />}
      {width > 0 && draw(width)}
    </div>
  );
}

/** What both kinds of plot share: one explainer or two, and the menus for that and the colours. */
function useShared(store: Store, byFeature: boolean) {
  const { view } = store;
  const { outcomes } = store.overview.value!;
  const active = store.activeSeries.value;
  const others = store.explainers.value.filter((series) => series !== active);
  const second = others.find(({ name }) => name === view.get("beside"));
  const colours = [...outcomes.map(({ title }) => title), "LLE"];
  const colour = view.get("colour") ?? (byFeature ? null : colours[0]!);
  const outcome = outcomes.find(({ title }) => title === colour) ?? null;
  const fields = (draw: (field: Coloured & { width: number }) => ComponentChildren) => (
    <div class="xw-fields">
      {(second ? [active, second] : [active]).map((series, place) => {
        const of = { store, series, outcome, beside: second && (place ? active : second) };
        return <Measured key={place} of={of} draw={(width) => draw({ ...of, width })} />;
      })}
    </div>
  );
  const menus = (
    <>
      <Menu<string | null>
        label="Colour"
        options={[
          ...(byFeature ? [{ value: null, label: "Feature's value" }] : []),
          ...colours.map((title) => ({ value: title, label: title })),
        ]}
        value={colour}
        onChange={(to) => view.set({ colour: to })}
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
    </>
  );
  return { active, fields, menus, frame: { pending: store.pending.value, wide: !!second } };
}

type KindProps = PanelProps & { kinds: ComponentChildren };

function Swarms({ store, about, kinds }: KindProps) {
  const { active, fields, menus, frame } = useShared(store, true);
  const marks = `A dot is one row's attribution under ${active.title}, and a row is a line across the lanes.`;
  const breaks = store.overview.value!.joinsRows
    ? "Red joins pairs that break λ; the worst is two lines that part."
    : "Red lines follow the worst rows that break λ.";
  const byFeature = store.view.get("colour") === null;
  return (
    <Panel {...about} {...frame} help={fill(about.help, { marks, breaks })} tools={kinds}>
      {fields((field) => (
        <Beeswarm {...field} byFeature={byFeature} />
      ))}
      <div class="xw-options">{menus}</div>
    </Panel>
  );
}

function Arrows({ store, about, kinds }: KindProps) {
  const overview = store.overview.value!;
  const { projections, features } = overview;
  const { view } = store;
  const { active, fields, menus, frame } = useShared(store, false);
  // A single feature runs along the bottom, against its one projection.
  const [across, up] = view.get("plane") ?? (features.length === 1 ? [1, 0] : [0, 1]);
  const plane = { x: across, y: up };
  const [tool, setTool] = view.use("tool");
  const showThumbnails = view.get("pictures") && overview.thumbnails !== null;

  const thumbnails = useMemo(() => thumbnailCanvases(overview), [overview]);
  const axisOptions = useMemo(
    () => positions([...projections, ...features].map(({ title }) => title)),
    [projections, features],
  );
  const [x, y] = [useAxis(store, plane.x, "x"), useAxis(store, plane.y, "y")];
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

  const marks = showThumbnails
    ? "Each picture is a row."
    : active.slot === null
      ? "The model has no arrows: choose an explainer above."
      : `Each ${overview.entries ? "dot is a text" : "dot is a row"}, and its arrow is its explanation under ${active.title}.`;
  return (
    <Panel
      {...about}
      {...frame}
      help={fill(about.help, { marks, breaks: overview.words.breaks })}
      tools={kinds}
    >
      {x.axis && y.axis ? (
        fields((field) => (
          <Field
            {...{ ...field, thumbnails, showThumbnails, navigation }}
            axes={[x.axis!, y.axis!]}
          />
        ))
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
        {menus}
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
      </div>
    </Panel>
  );
}

export function Vectors({ store, about }: PanelProps) {
  const { view } = store;
  const { swarm } = store.activeSeries.value;
  // Whoever has chosen a plane wants arrows.
  const usual = swarm?.usual && !view.get("plane") ? "beeswarm" : "arrows";
  const kind = (swarm && view.get("vectors")) ?? usual;
  // The whole panel is replaced, so the keyboard's focus is handed to the new button.
  const switchTo = (vectors: typeof kind) => {
    const panels = document.activeElement?.closest(".xw-vectors")?.parentElement;
    view.set({ vectors });
    const pressed = '[aria-label="Kind of plot"] [aria-pressed="true"]';
    requestAnimationFrame(() => panels?.querySelector<HTMLElement>(pressed)?.focus());
  };
  const kinds = swarm && (
    <Segmented
      label="Kind of plot"
      options={[
        { value: "beeswarm", label: "Beeswarm" },
        { value: "arrows", label: "Arrows" },
      ]}
      value={kind}
      onChange={switchTo}
    />
  );
  const Kind = kind === "beeswarm" ? Swarms : Arrows;
  return <Kind {...{ store, about, kinds }} />;
}
