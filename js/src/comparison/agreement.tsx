/** How far each model gives the same reasons as the first. */

import { percent } from "../shared/draw/format";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { Empty, Panel } from "../shared/ui/controls";
import { Meter } from "../shared/ui/meter";
import { ModelName } from "./names";
import type { Store } from "./store";

export function Agreement({ store }: { store: Store }) {
  const { k, models } = store.agreement.value!;
  const [{ title, slot }, first] = [store.focus.value, store.overview.value!.models[0]!.name];
  const found = models.map((own) => own[store.series.value]);
  const top = k === 1 ? "top reason" : `top ${k} reasons`;
  return (
    <Panel
      name="agreement"
      title="Do the reasons stay?"
      help={`Each row's ${top} under ${title}, with their signs, against those for the model “${first}”.`}
      wide
    >
      {found.some(Boolean) ? (
        <div
          class="xw-scroll"
          style={{ "--xw-accent": seriesColour(useTheme(), slot) }}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
          tabIndex={0}
        >
          <table aria-label="Agreement between models">
            <thead>
              <tr>
                <th scope="col">Model</th>
                <th scope="col">Rows that keep {k === 1 ? "it" : "them all"}</th>
                <th scope="col">Kept on average</th>
                <th scope="col">Rows that change most</th>
                <th scope="col" class="xw-moved-regions">
                  Regions that moved
                </th>
              </tr>
            </thead>
            <tbody>
              {found.map((one, place) => (
                <tr key={place}>
                  <th scope="row">
                    <ModelName store={store} model={place + 1} />
                  </th>
                  {one ? (
                    <>
                      <td>
                        <Meter share={one.same / (one.rows || 1)} />
                        <span class="xw-aligned">{percent(one.same, one.rows)}</span>
                      </td>
                      <td>{percent(one.kept, one.rows)}</td>
                      <td>{one.changed.join(", ") || "none"}</td>
                      <td class="xw-moved-regions">
                        {one.regions.map((text) => (
                          <p key={text} class="xw-alarm">
                            {text}
                          </p>
                        ))}
                        {!one.regions.length && (
                          <span class="xw-soft">
                            {one.obstacle ? `Not checked. ${one.obstacle}` : "none"}
                          </span>
                        )}
                      </td>
                    </>
                  ) : (
                    <td colSpan={4} class="xw-soft">
                      no rows or explainer in common
                    </td>
                  )}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        <Empty>This needs the same rows, explained by the same explainer, under two models</Empty>
      )}
    </Panel>
  );
}
