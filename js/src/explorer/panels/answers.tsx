/** A line for each explainer: is it right, is it repeatable, is it steady? */

import { PENDING } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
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

function Cell({ reply: { word, figure, detail, warns } }: { reply: Reply }) {
  return (
    <td title={detail}>
      <span class="xw-reply">
        <b class={warns ? "xw-alarm" : figure ? undefined : "xw-soft"}>{word}</b>{" "}
        {figure && <span>{figure}</span>}
      </span>
    </td>
  );
}

function Reasons({ share }: { share: number }) {
  if (!Number.isFinite(share)) return <td class="xw-soft">–</td>;
  return (
    <td>
      <span class="xw-reply">
        <span>{Math.floor(100 * share + 1e-9)}%</span>
      </span>
    </td>
  );
}

const HEAD = (
  <thead>
    <tr>
      <th scope="col">
        <small>Click one to follow it</small>
      </th>
      <th scope="col" title="Its distance from what it claims, measured on the model. 10% is right">
        <b>Right?</b> <small>relative error</small>
      </th>
      <th scope="col" title="The share of rows whose top three reasons are right">
        <b>Top 3</b> <small>rows right</small>
      </th>
      <th scope="col">
        <b>Repeatable?</b> <small>error from the seed</small>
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
              {answer ? <Cell reply={answer.right} /> : absent}
              <Reasons share={answer?.share[0] ?? Number.NaN} />
              {answer ? <Cell reply={answer.repeatable} /> : absent}
              <Steady store={store} series={series} />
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
