/** The state that all panels and all views of one explorer share. */

import { batch, computed, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import type { WidgetHost } from "../../shared/host/host";
import { traitSignals } from "../../shared/host/signals";
import { usefulLams } from "./lam-stops";
import { areaUpTo, countWithin, cutCurves, neighboursOf, type Slice, sliceAt } from "./lookup";
import { pacing } from "./pacing";
import type {
  Answer,
  Choices,
  Control,
  Neighbours,
  Overview,
  Progress,
  Series,
  Status,
  Stops,
  Typed,
  Verdicts,
} from "./payload";
import { type Settings, viewOf } from "./view";

/** `r` and `lam` are absent until they are known. */
export interface Traits {
  r: number | undefined;
  lam: number | undefined;
  selection: number[];
  presenting: boolean;
  _settings: Settings;
}

/** One explainer, or the model, at the current radius. */
export interface Reading {
  series: Series;
  slice: Slice;
  /** False while `slice` is a stand-in from the nearest stop. */
  exact: boolean;
}

export type Store = ReturnType<typeof createStore>;

export function createStore(host: WidgetHost<Traits>) {
  const parts = new Map<string, Signal<unknown>>();
  function part<Part>(name: string) {
    if (!parts.has(name)) parts.set(name, signal());
    return parts.get(name) as Signal<Part | undefined>;
  }
  host.watchParts((name, value) => {
    part(name).value = value ?? undefined;
  });

  const traits = traitSignals<Traits>(host, ["r", "lam", "selection", "presenting", "_settings"]);
  const view = viewOf(traits._settings, (settings) => host.setTrait("_settings", settings));
  const r = computed(() => traits.r.value ?? Number.NaN);
  const lam = computed(() => traits.lam.value ?? Number.NaN);
  const selection = computed(() => traits.selection.value ?? []);

  const status = part<Status>("status");
  const overview = part<Overview>("overview");
  const stops = part<Stops>("stops");
  const typed = (series: Series) => part<Typed>(`typed:${series.name}`).value;

  const series = computed(() =>
    (status.value?.names ?? []).flatMap((name) => part<Series>(`series:${name}`).value ?? []),
  );
  const explainers = computed(() => series.value.filter(({ slot }) => slot !== null));
  const hovered = signal<number[]>([]);
  const answers = part<Answer[]>("answers");
  const verdicts = part<Verdicts>("verdicts");
  const activeName = computed(() => view.get("focus") ?? verdicts.value?.lead);
  const neighbourTables = [part<Neighbours>("neighbours"), part<Neighbours>("typed neighbours")];

  /** All that depends on where the sliders stand. */
  function at(r: ReadonlySignal<number>, lam: ReadonlySignal<number>) {
    const readings = computed(() =>
      series.value.map((one): Reading => {
        const slice = sliceAt(one, typed(one), r.value);
        return { series: one, slice, exact: slice.radius === r.value };
      }),
    );
    /** The reading that single-explainer panels show. Read it only once the store is ready. */
    const active = computed(
      () =>
        readings.value.find((one) => one.series.name === activeName.value) ?? readings.value[0]!,
    );
    const within = ({ series, slice, exact }: Reading) =>
      exact ? countWithin(slice, lam.value, typed(series)?.counts) : undefined;

    /** The controls that have this very radius. */
    const controls = computed(() =>
      ["controls", "typed controls"]
        .flatMap((name) => part<Control[]>(name).value ?? [])
        .flatMap(({ kind, grid }) => {
          const stop = grid.counts.radii.indexOf(r.value);
          return stop < 0 ? [] : [{ kind, slice: cutCurves(grid, stop) }];
        }),
    );
    return {
      r,
      lam,
      readings,
      controls,
      active,
      // These two change far less often than `active`, so that a panel's frame can stand still.
      activeSeries: computed(() => active.value.series),
      pending: computed(() => !active.value.exact),
      readingOf: (one: Series) => readings.value.find(({ series }) => series.name === one.name)!,
      /** Near pairs whose ratio is above λ, or undefined while that count is on its way. */
      breaking(reading: Reading) {
        const count = within(reading);
        return count === undefined ? undefined : reading.slice.pairs - count;
      },
      /** Undefined while it is on its way, and NaN if there is no near pair. */
      score(reading: Reading, key: string) {
        const { series, slice, exact } = reading;
        if (!exact) return undefined;
        if (key === "area") return areaUpTo(slice, lam.value, typed(series)?.counts);
        if (key !== "astuteness") return slice.scores[key];
        const count = within(reading);
        return count === undefined ? undefined : count / slice.pairs;
      },
      /** The rows within r of a row, where Python has sent them ahead. */
      knownNeighbours(row: number) {
        const table = neighbourTables.find((one) => one.value?.radii.includes(r.value))?.value;
        return table && neighboursOf(table, overview.value!.rows, row, r.value);
      },
    };
  }

  const paced = pacing(r, lam);
  function move(name: "r" | "lam", value: number) {
    host.setTrait(name, value);
    paced.moved();
  }
  const choices = part<Choices>("choices");
  const request = signal<{ option: string; position: number; over?: Choices }>();
  /** A choice from a menu that Python has yet to hear of. */
  const asked = computed(() => (request.value?.over === choices.value ? request.value : undefined));
  const about = (name: string) => overview.value?.panels.find((one) => one.name === name);
  const rowsTab = () => about("inspector")?.tab ?? "";
  /** The open tab. Until the user has opened or shut one, a selection opens the rows'. */
  const tab = computed(() => view.get("tab") ?? (selection.value.length > 0 ? rowsTab() : ""));
  const select = (rows: number[], copy?: string) => {
    if (copy || view.get("copy")) view.set({ copy: copy ? [rows[0]!, copy] : null });
    // Clearing the selection must not take away the panel in which it was cleared.
    if (tab.peek()) view.set({ tab: tab.peek() });
    host.setTrait("selection", rows);
  };

  return {
    ...at(r, lam),
    /** The same fields, for panels that are mostly text. */
    paced: at(paced.r, paced.lam),
    host,
    part,
    live: computed(() => host.link.value === "live"),
    presenting: traits.presenting,
    /** The sliders, where they are a widget of their own: lone charts leave room for them. */
    loneSliders: signal<Element>(),
    tab,
    view,
    about,
    choices,
    asked,
    /** Whether the page shows another study than the menus name. */
    changing: computed(
      () => !!(asked.value || choices.value?.changing) && host.link.value === "live",
    ),
    choose(option: string, position: number) {
      request.value = { option, position, over: choices.peek() };
      host.tell({ choose: option, position });
    },
    verdicts: [verdicts, part<Verdicts>("typed verdicts")],
    /** Whether the verdict goes by correctness, or will. */
    judged: computed(() => (answers.value ? answers.value.length > 0 : overview.value!.checkable)),
    answerOf: (one: Series) => answers.value?.find(({ name }) => name === one.name),
    words: computed(() => overview.value!.words),
    /** Whether a pair that is near stays so at larger radii. */
    nested: computed(() => series.value[0]!.grid.worst.cumulative),
    status,
    overview,
    stops,
    lamStops: computed(() => (stops.value ? usefulLams(stops.value.lams, series.value) : [])),
    typedStops: part<Pick<Stops, "radii" | "lams">>("typed stops"),
    neighbourTables,
    progress: part<Progress>("progress"),
    problem: part<string>("problem"),
    ready: computed(() => series.value.length > 0 && r.value >= 0 && lam.value >= 0),

    selection,
    setR: (value: number) => move("r", value),
    setLam: (value: number) => move("lam", value),
    select,
    /** Show these rows in the inspector, under this explainer. */
    inspect: (name: string, rows: number[]) =>
      batch(() => {
        view.set({ focus: name, tab: rowsTab() });
        select(rows);
      }),
    /** 1 for each selected row, or null when nothing is selected. */
    selected: computed(() => {
      if (!overview.value || selection.value.length === 0) return null;
      const mask = new Uint8Array(overview.value.rows);
      for (const row of selection.value) mask[row] = 1;
      return mask;
    }),
    /** The rows under the pointer or the keyboard's cursor: one, or the two of a pair. */
    hovered,
    hover(rows: number[]) {
      if (rows.join() !== hovered.peek().join()) hovered.value = rows;
    },

    series,
    explainers,
    /** Putting the explainer that stands beside in focus swaps the two. */
    focus(name: string) {
      const swap =
        name === view.get("beside") ? { beside: activeName.peek() ?? series.peek()[0]!.name } : {};
      view.set({ focus: name, ...swap });
    },
    /** The scores with these keys, or else all, as a menu's options. */
    scoreOptions: (keys?: string[]) =>
      overview
        .value!.scores.filter(({ key }) => keys?.includes(key) ?? key !== "area")
        .map(({ key, title }) => ({ value: key, label: title })),
    rowName: (row: number) => overview.value?.rowLabels?.[row] ?? String(row),
  };
}
