import { useMemo, useState } from "preact/hooks";
import { WHOLE, windowOn, zoomed } from "../../../shared/draw/viewport";
import { Empty, Menu, Panel, Segmented } from "../../../shared/ui/controls";
import { useViewReport } from "../../state/use-view";
import { fill, type PanelProps } from "../about";
import { thumbnailCanvases } from "./backdrop";
import { Field } from "./field";
import { useAxis } from "./plane";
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

const positions = (titles: string[]) => titles.map((label, value) => ({ value, label }));

export function Vectors({ store, about }: PanelProps) {
  const overview = store.overview.value!;
  const { projections, features, outcomes, surface } = overview;
  // A single feature runs along the bottom, against its one projection.
  const [plane, setPlane] = useState(features.length === 1 ? { x: 1, y: 0 } : { x: 0, y: 1 });
  const [colour, setColour] = useState(0);
  // The explainer beside the one in focus, and that one: putting the first in focus swaps them.
  const [rivals, setRivals] = useState<string[]>([]);
  const [tool, setTool] = useState<Navigation["tool"]>("lasso");
  const [viewport, move] = useState(WHOLE);
  const [showThumbnails, setShowThumbnails] = useState(overview.thumbnails !== null);
  const navigation = { tool, viewport, move };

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
      onChange={(position) => {
        setPlane({ ...plane, [side]: position });
        move(WHOLE);
      }}
    />
  );

  const active = store.activeSeries.value;
  const others = store.explainers.value.filter((series) => series !== active);
  const rival = rivals[rivals[0] === active.name ? 1 : 0] ?? null;
  const second = others.find(({ name }) => name === rival);
  const { left, top, size } = viewport;
  useViewReport(store, {
    plane: [plane.x, plane.y],
    colour: outcomes[colour]?.title ?? "LLE",
    beside: second ? rival : null,
    window:
      size < 1 && x.axis && y.axis
        ? [...windowOn(x.axis.extent, left, size), ...windowOn(y.axis.extent, 1 - top - size, size)]
        : null,
  });
  const marks = showThumbnails
    ? "Each picture is a row."
    : active.slot === null
      ? "The model has no arrows: choose an explainer above."
      : `Each arrow is a row's explanation${surface ? ", over the model's output" : ""}.`;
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
              named={second !== undefined}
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
            onChange={setShowThumbnails}
          />
        )}
        <Menu
          label="Colour"
          options={positions([...outcomes.map(({ title }) => title), "LLE"])}
          value={colour}
          onChange={setColour}
        />
        {others.length > 0 && (
          <Menu
            label="Beside"
            options={[
              { value: null, label: "Nothing" },
              ...others.map(({ name, title }) => ({ value: name, label: title })),
            ]}
            value={second ? rival : null}
            onChange={(name) => setRivals(name === null ? [] : [name, active.name])}
          />
        )}
      </div>
    </Panel>
  );
}
