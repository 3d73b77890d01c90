/** A line for each explainer: is it right, is it repeatable, is it steady? */

import { PENDING } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Meter } from "../../shared/ui/meter";
import { SeriesName } from "../../shared/ui/series-name";
import type { Reply, Series } from "../state/payload";
import type { Store } from "../state/store";

export function Said({ reply: { word, figure, detail, warns } }: { reply: Reply }) {
  return (
    <span class="xw-reply">
      <b class={warns ? "xw-alarm" : figure ? undefined : "xw-soft"}>{word}</b>{" "}
      {figure && <span>{figure}</span>} <small>{detail}</small>
    </span>
  );
}

/** Only a share of which more is better has a bar, so that long bars all mean the same. */
function Cell({ reply: { word, figure, detail, warns }, share }: { reply: Reply; share?: number }) {
  return (
    <td title={detail}>
      <span class="xw-reply">
        <b class={warns ? "xw-alarm" : figure ? undefined : "xw-soft"}>{word}</b>{" "}
        {figure && <span>{figure}</span>}
      </span>
      {figure && share !== undefined && <Meter share={share} />}
    </td>
  );
}

const HEAD = (
  <thead>
    <tr>
      <th scope="col">
        <small>Click one to follow it</small>
      </th>
      <th scope="col" title="The share of its own claim that holds, measured on the model">
        <b>Right?</b> <small>matches the model</small>
      </th>
      <th scope="col">
        <b>Repeatable?</b> <small>change on a rerun</small>
      </th>
      <th
        scope="col"
        title="Locality: the change between near rows, as a share of that between any two. Noise has 100%"
      >
        <b>Steady?</b> <small>0% best, 100% noise</small>
      </th>
    </tr>
  </thead>
);

function Steady({ store, series }: { store: Store; series: Series }) {
  const locality = store.score(store.readingOf(series), "locality");
  if (series.constant) return <td class="xw-soft">same for all rows</td>;
  if (locality === undefined) return <td>{PENDING}</td>;
  if (!Number.isFinite(locality)) return <td class="xw-soft">no near pairs</td>;
  return (
    <td>
      <span class="xw-reply">
        <span>{Math.round(100 * locality)}%</span> <span class="xw-soft">change</span>
      </span>
    </td>
  );
}

export function Answers({ store }: { store: Store }) {
  const theme = useTheme();
  const { state, waiting } = store.status.value!;
  const checking = state === "running" && store.live.value && store.judged.value;
  const absent = <td class="xw-pending">{checking ? PENDING : "not checked"}</td>;
  return (
    <table class="xw-answers" aria-label="Three answers">
      {HEAD}
      <tbody>
        {store.explainers.value.map((series) => {
          const answer = store.answerOf(series);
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
              {answer ? <Cell reply={answer.right} share={answer.share[0]!} /> : absent}
              {answer ? <Cell reply={answer.repeatable} /> : absent}
              <Steady store={store} series={series} />
            </tr>
          );
        })}
        {waiting.map((name) => (
          <tr key={name} class="xw-pending">
            <th scope="row">{name}</th>
            <td colSpan={3}>{PENDING}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
