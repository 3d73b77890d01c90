/** One row's waterfall, whose values can be edited. */

import { extent, range, sort, sum } from "d3-array";
import { useMemo, useRef, useState } from "preact/hooks";
import { brief, counted, featureValue, MISSING, typedNumber } from "../../shared/draw/format";
import { useTheme } from "../../shared/draw/theme";
import { Menu, Panel } from "../../shared/ui/controls";
import { Fetched } from "../../shared/ui/fetched";
import type { Series } from "../state/payload";
import type { Store } from "../state/store";
import { useAnswer } from "../state/use-answer";
import { rounded } from "./bars";
import {
  type Change,
  type FeatureProps,
  type Kept,
  type Offer,
  offerOf,
  type Row,
  type Value,
} from "./payload";

const STEPS = 9;

function rowOnPage(store: Store, series: Series, row: number): Row | undefined {
  const kept = store
    .part<Kept>("kept features")
    .value?.rows.find(({ name }) => name === series.name);
  const [{ values }, { columns }] = [store.overview.value!, offerOf(store)];
  if (!(kept && values && series.attributions)) return undefined;
  const [start, end] = [row * values.width, (row + 1) * values.width];
  const own = columns.map(({ feature, isTime }, k) => {
    if (isTime || columns.findIndex((one) => one.feature === feature) < k) return undefined;
    return Number.isNaN(values.flat[start + feature]) ? null : values.flat[start + feature];
  });
  return {
    ...kept,
    outputs: kept.outputs?.subarray(row, row + 1) ?? null,
    values: own,
    attributions: Float64Array.from(series.attributions.flat.subarray(start, end)),
    margins: series.attributions.margins?.subarray(start, end) ?? null,
  };
}

interface EditorProps {
  column: Offer["columns"][number];
  value: Value;
  edit?: (value: Value) => void;
}

function Editor({ column: { title, levels, isTime }, value, edit }: EditorProps) {
  const [typed, setTyped] = useState<string>();
  if (!edit) return typeof value === "string" ? value : featureValue(value ?? Number.NaN, levels);
  if (levels)
    return (
      <select
        aria-label={title}
        value={value!}
        onChange={(event) => edit(+event.currentTarget.value)}
      >
        {levels.map((level, code) => level && <option value={code}>{level}</option>)}
      </select>
    );
  const read = (text: string) => (text.trim() === "" ? null : isTime ? text : typedNumber(text));
  const isWrong = (text: string) => typeof read(text) === "number" && !Number.isFinite(read(text));
  return (
    <input
      aria-label={title}
      aria-invalid={typed !== undefined && isWrong(typed)}
      placeholder={MISSING}
      value={typed ?? (typeof value === "number" ? Number(value.toPrecision(7)) : (value ?? ""))}
      onInput={({ currentTarget: { value: text } }) => {
        setTyped(text);
        if (!isWrong(text)) edit(read(text));
      }}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function Waterfall(props: Omit<FeatureProps, "about"> & { row: number; own: Row }) {
  const { store, series, row, own } = props;
  const theme = useTheme();
  const [changes, setChanges] = useState<Change[]>([]);
  const [added, setAdded] = useState<number[]>([]);
  const [{ features }, { columns, hasModel }] = [store.overview.value!, offerOf(store)];
  const editable = hasModel && store.live.value;
  const edited = changes.length > 0;
  const asked = useAnswer(store, "what_if", edited ? { name: series.name, row, changes } : null);
  // The last answer stays while the next is on its way, so that the bars move and do not jump back.
  const last = useRef(asked.answer);
  last.current = edited && !asked.error ? (asked.answer ?? last.current) : undefined;
  const after = last.current;

  const weighted = (values: ArrayLike<number>) =>
    Array.from(values, (one, k) => one * own.weights[k]!);
  const [old, now] = [weighted(own.attributions), weighted((after ?? own).attributions)];
  const leading = sort(range(old.length), (k) => -Math.abs(old[k]!)).slice(0, STEPS);
  const shown = [...new Set([...leading, ...added])];
  const output = after?.output ?? own.outputs?.[0];
  const base = own.addsUp ? output! - sum(now) : 0;
  const steps = shown.map((k) => ({
    feature: k,
    title: features[k]!.title,
    size: now[k]!,
    was: old[k]!,
    reach: after ? 0 : (own.margins?.[k] ?? 0) * own.weights[k]!,
  }));
  if (own.addsUp && shown.length < old.length) {
    const rest = (values: number[]) => sum(values) - sum(shown, (k) => values[k]);
    const title = counted(old.length - shown.length, "other feature");
    steps.push({ feature: -1, title, size: rest(now), was: rest(old), reach: 0 });
  }
  const starts = steps.map((_, k) =>
    own.addsUp ? base + sum(steps.slice(0, k), (one) => one.size) : 0,
  );
  const [low = 0, high = 0] = extent(
    steps.flatMap(({ size, was, reach }, k) =>
      [0, size - reach, size + reach, was].map((end) => starts[k]! + end),
    ),
  );
  const span = (from: number, to: number) => ({
    left: `${(100 * (Math.min(from, to) - low)) / (high - low || 1)}%`,
    width: `${(100 * Math.abs(to - from)) / (high - low || 1)}%`,
  });
  const total = (title: string, value: number, was?: number) => (
    <tr class="xw-total">
      <th scope="row">{title}</th>
      <td class="xw-soft">{was !== undefined && `was ${brief(was, 4)}`}</td>
      <td class="xw-step-bars">
        {own.addsUp && <span class="xw-level" style={span(value, value)} />}
      </td>
      <td>{brief(value, 4)}</td>
    </tr>
  );
  const editors = (feature: number) => {
    const members = columns.flatMap((column, k) => (column.feature === feature ? [k] : []));
    return members.map((k) => {
      const change = changes.find(([column]) => column === k);
      const value = change ? change[1] : own.values[k];
      const edit = (to: Value) => setChanges([...changes.filter((one) => one !== change), [k, to]]);
      if (value === undefined) return null;
      return (
        <div key={k} data-changed={!!change}>
          {members.length > 1 && <small>{columns[k]!.title}</small>}
          <Editor column={columns[k]!} value={value} edit={editable ? edit : undefined} />
        </div>
      );
    });
  };
  const others = useMemo(
    () => [
      { value: -1, label: "Choose…" },
      ...features.map(({ title }, value) => ({ value, label: title })),
    ],
    [features],
  );
  return (
    <>
      <table
        class="xw-waterfall"
        aria-label="Waterfall"
        aria-busy={edited && !asked.answer && !asked.error}
      >
        <tbody>
          {own.addsUp && total("Baseline", base)}
          {steps.map(({ feature, title, size, was, reach }, k) => {
            const [start, end] = [starts[k]!, starts[k]! + size];
            const background = theme.diverging(size > 0 ? 0.85 : 0.15);
            return (
              <tr key={feature}>
                <th scope="row" title={title}>
                  {title}
                </th>
                <td class="xw-editors">{editors(feature)}</td>
                <td class="xw-step-bars">
                  <span style={{ ...span(start, end), background }} />
                  {after && <span class="xw-before" style={span(start, start + was)} />}
                  {reach > 0 && <span class="xw-interval" style={span(end - reach, end + reach)} />}
                </td>
                <td>{(size > 0 ? "+" : "") + rounded(size)}</td>
              </tr>
            );
          })}
          {output !== undefined && total("Output", output, after && own.outputs![0])}
        </tbody>
      </table>
      {(asked.error ?? after?.doubt) && (
        <p class="xw-notice" role="status">
          {asked.error ?? `Off the data. ${after!.doubt}`}
        </p>
      )}
      <div class="xw-what-if-foot">
        <p class="xw-caption">
          {!own.addsUp &&
            `${series.title} does not add up to the output, so its bars start at zero. `}
          {after ? "Dotted: before the change. " : own.margins && "Lines are 95% intervals. "}
          {!editable && (hasModel ? "Editing needs Python." : "Editing needs the model.")}
        </p>
        {shown.length < old.length && (
          <Menu
            label="Add a feature"
            options={others}
            value={-1}
            onChange={(k) => k >= 0 && setAdded([...added, k])}
          />
        )}
        {edited && (
          <button type="button" class="xw-button" onClick={() => setChanges([])}>
            Undo changes
          </button>
        )}
      </div>
    </>
  );
}

export function OneRow({ store, about, series }: FeatureProps) {
  const row = store.selection.value[0] ?? 0;
  const kept = rowOnPage(store, series, row);
  const asked = useAnswer(store, "row", kept ? null : { name: series.name, row });
  const own = kept ?? asked.answer;
  const key = [store.status.value!.study, series.name, row].join();
  return (
    <Panel {...about} title={`${about.title}: row ${store.rowName(row)}`}>
      <Fetched waiting="Fetching this row from Python…" error={asked.error}>
        {own && <Waterfall key={key} {...{ store, series, row, own }} />}
      </Fetched>
    </Panel>
  );
}
