/** A line for each explainer: is it right, is it repeatable, is it steady? */

import { PENDING, share } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Meter } from "../../shared/ui/meter";
import { SeriesName } from "../../shared/ui/series-name";
import type { Reply } from "../state/payload";
import type { Store } from "../state/store";

/** With `headed`, a heading already says what the figure means. */
export function Said({ reply, headed }: { reply: Reply; headed?: boolean }) {
  const { word, figure, detail, warns } = reply;
  return (
    <span class="xw-reply">
      <b class={warns ? "xw-alarm" : figure ? undefined : "xw-soft"}>{word}</b>{" "}
      {figure && <span>{figure}</span>} {!(headed && figure) && <small>{detail}</small>}
    </span>
  );
}

const HEAD = (
  <thead>
    <tr>
      <th scope="col">Explainer</th>
      <th scope="col">
        <b>Right?</b> <small>share of the truth, its 99% interval, and the question</small>
      </th>
      <th scope="col">
        <b>Repeatable?</b> <small>change with the seed</small>
      </th>
      <th scope="col" title="Locality at this r: lower is steadier, and 1 is noise">
        <b>Steady?</b> <small>lower locality is steadier</small>
      </th>
      <th scope="col" title="The published score">
        <small>Normalised astuteness</small>
      </th>
    </tr>
  </thead>
);

export function Answers({ store }: { store: Store }) {
  const theme = useTheme();
  const { state, waiting } = store.status.value!;
  const absent = <span class="xw-pending">{state === "running" ? PENDING : "not checked"}</span>;
  const write = (value?: number) => (value === undefined ? PENDING : share(value));
  return (
    <table class="xw-answers" aria-label="Three answers">
      {HEAD}
      <tbody>
        {store.explainers.value.map((series) => {
          const answer = store.answerOf(series);
          const reading = store.readingOf(series);
          const locality = store.score(reading, "locality");
          const active = series === store.activeSeries.value;
          return (
            <tr
              key={series.name}
              data-active={active}
              style={{ "--xw-accent": seriesColour(theme, series.slot) }}
              onClick={() => store.focus(series.name)}
            >
              <th scope="row">
                <button type="button" aria-current={active}>
                  <SeriesName series={series} />
                </button>
              </th>
              <td>{answer ? <Said reply={answer.right} /> : absent}</td>
              <td>{answer ? <Said reply={answer.repeatable} headed /> : absent}</td>
              <td>
                {write(locality)}
                <Meter share={locality ?? 0} />
              </td>
              <td class="xw-soft">{write(store.score(reading, "normalised_astuteness"))}</td>
            </tr>
          );
        })}
        {waiting.map((name) => (
          <tr key={name} class="xw-pending">
            <th scope="row">{name}</th>
            <td colSpan={4}>{PENDING}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
