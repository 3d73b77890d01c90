/** Each row's instability against its prediction margin, linked to the selection. */

import { max, quantile } from "d3-array";
import { useMemo, useState } from "preact/hooks";
import type { Scale } from "../../shared/draw/axes";
import { byOutcome, ColourKey } from "../../shared/draw/colouring";
import { brief } from "../../shared/draw/format";
import type { Places } from "../../shared/draw/geometry";
import { drawPoints, drawRings } from "../../shared/draw/marks";
import { useTheme } from "../../shared/draw/theme";
import { WHOLE, windowOn } from "../../shared/draw/viewport";
import { useLayer } from "../panels/use-layer";
import { type Navigation, Stage } from "../panels/vectors/stage";
import type { Store } from "../state/store";
import { Chart, logDomain } from "./chart";
import type { Results } from "./results";

const HEIGHT = 250;
// Flat regions give ratios near zero, which would stretch the log axis without end.
const DEPTH = 1e3;

interface MarginsProps {
  store: Store;
  result: Results["margins"];
}

interface PointsProps extends MarginsProps {
  x: Scale;
  y: Scale;
  floor: number;
  width: number;
  navigation: Navigation;
}

function Points({ store, result, x, y, floor, width, navigation }: PointsProps) {
  const theme = useTheme();
  const selected = store.selected.value;
  const hovered = store.hovered.value;
  const places = useMemo<Places>(
    () => ({
      x: Float32Array.from(result.margin, (margin) => x(margin)),
      // A row with no neighbour has no ratio, and is put out of every gesture's reach.
      y: Float32Array.from(result.lle, (lle) => (lle >= 0 ? y(Math.max(lle, floor)) : 1e9)),
      width,
      height: HEIGHT,
    }),
    [result, width, navigation.viewport],
  );
  const points = useLayer(places, [places, selected, theme], (context) => {
    const colouring = byOutcome(theme, store.overview.value!.outcomes[0]!);
    drawPoints(context, places, colouring, selected, theme.paper);
  });
  const rings = useLayer(places, [places, hovered, theme], (context) => {
    context.strokeStyle = theme.ink;
    drawRings(context, places, hovered, 7);
  });
  const [row] = hovered;
  return (
    <>
      {points}
      {rings}
      {hovered.length === 1 && (
        <p class="xw-card" role="status">
          Row {store.rowName(row!)}: margin {brief(result.margin[row!]!)}, LLE{" "}
          {brief(result.lle[row!]!)}
        </p>
      )}
      <Stage store={store} places={places} navigation={navigation} label="Instability by margin" />
    </>
  );
}

export function Margins({ store, result }: MarginsProps) {
  const theme = useTheme();
  const [viewport, move] = useState(WHOLE);
  const [widest, floor, top] = useMemo(() => {
    const [low, high] = logDomain(result.lle, 1);
    return [max(result.margin) || 1, Math.max(low, quantile(result.lle, 0.9)! / DEPTH || 0), high];
  }, [result]);
  const { left, size } = viewport;
  const powers = windowOn([Math.log(top * 1.25), Math.log(floor / 1.25)], viewport.top, size);
  const navigation: Navigation = { tool: "lasso", viewport, move };
  return (
    <>
      <Chart
        label="Each row's local Lipschitz estimate against its prediction margin"
        height={HEIGHT}
        x={{
          title: "Margin: the predicted class's lead over the next",
          domain: windowOn([-0.03 * widest, 1.03 * widest], left, size),
        }}
        y={{ title: "LLE (log scale)", domain: powers.map(Math.exp).reverse(), log: true }}
      >
        {(x, y, width) => <Points {...{ store, result, x, y, floor, width, navigation }} />}
      </Chart>
      <div class="xw-field-key">
        <ColourKey colouring={byOutcome(theme, store.overview.value!.outcomes[0]!)} />
      </div>
    </>
  );
}
