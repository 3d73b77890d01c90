/** One model's rows and explanation vectors, with its worst pairs in red. */

import { BrokenPairs, VectorField } from "../shared/draw/field";
import { useChartHeight } from "../shared/draw/fit";
import { count, counted } from "../shared/draw/format";
import type { Places } from "../shared/draw/geometry";
import type { Paint } from "../shared/draw/marks";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { CURVE_SHARE } from "./curve";
import type { Store } from "./store";

interface FieldProps {
  store: Store;
  model: number;
  width: number;
  /** Positions among the plane's axes. */
  axes: [number, number];
  /** The length of a typical arrow, shared by all models so that their arrows compare. */
  typical: number;
  colouring: Paint;
}

/** The worst pairs, as far down the list as they break λ. */
function brokenPairs(store: Store, model: number) {
  const total = store.breaking(model);
  const { result, stop } = store.curve(model)!;
  const [i, j] = [result.worst.i[stop]!, result.worst.j[stop]!];
  return { total, i, j, drawn: Math.min(total ?? 0, i.length) };
}

/** Alone in reading λ, so that a drag redraws no arrows. */
function Broken({ store, model, places }: { store: Store; model: number; places: Places }) {
  return <BrokenPairs {...brokenPairs(store, model)} places={places} />;
}

function BrokenCaption({ store, model }: { store: Store; model: number }) {
  const { total, drawn } = brokenPairs(store, model);
  const { counted: noun, joinsRows } = store.overview.value!.neighbourhood;
  return (
    <p class="xw-caption">
      {total !== undefined && (
        <>
          <span class={joinsRows ? "xw-link-key" : "xw-ring-key"} />
          {total > drawn && `worst ${count(drawn)} of `}
          {counted(total, noun)} over λ
        </>
      )}
    </p>
  );
}

export function Field({ store, model, ...given }: FieldProps) {
  const { models, planes } = store.overview.value!;
  const own = models[model]!;
  return (
    <>
      <VectorField
        {...given}
        name={own.name}
        plane={planes[own.plane]!}
        surface={given.axes[0] === 0 && given.axes[1] === 1 ? own.surface : null}
        components={own.arrows[store.series.value]}
        colour={seriesColour(useTheme(), store.focus.value.slot)}
        height={Math.min(given.width, Math.round((1 - CURVE_SHARE) * useChartHeight()))}
      >
        {(places) => <Broken store={store} model={model} places={places} />}
      </VectorField>
      <BrokenCaption store={store} model={model} />
    </>
  );
}
