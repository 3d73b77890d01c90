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

function Share({ share }: { share: number }) {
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
        title="Its change under a small nudge, as a share of that between any two rows"
      >
        <b>Steady?</b> <small>change under a nudge</small>
      </th>
      <th scope="col" title="The share of pairs within r whose explanations keep to λ">
        <b>Astute</b> <small>at r and λ</small>
      </th>
    </tr>
  </thead>
);

function Astute({ store, series }: { store: Store; series: Series }) {
  const share = store.score(store.readingOf(series), "astuteness");
  return share === undefined ? <td>{PENDING}</td> : <Share share={share} />;
}

export function Answers({ store }: { store: Store }) {
  const theme = useTheme();
  const { state, waiting } = store.status.value!;
  const checking = state === "running" && store.live.value && store.judged.value;
  const replies = store.verdicts[0]!.value?.steady?.replies;
  const absent = <td class="xw-pending">{checking ? PENDING : "not checked"}</td>;
  return (
    <table class="xw-answers" aria-label="Three answers">
      {HEAD}
      <tbody>
        {store.explainers.value.map((series) => {
          const answer = store.answerOf(series);
          const steady = replies?.find(({ name }) => name === series.name);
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
              <Share share={answer?.share[0] ?? Number.NaN} />
              {answer ? <Cell reply={answer.repeatable} /> : absent}
              {steady ? <Cell reply={steady.reply} /> : absent}
              <Astute store={store} series={series} />
            </tr>
          );
        })}
        {waiting.map((name) => (
          <tr key={name} class="xw-pending">
            <th scope="row">{name}</th>
            <td colSpan={5}>{PENDING}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
