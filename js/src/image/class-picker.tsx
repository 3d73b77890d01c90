/** The likeliest classes as buttons, and a search among all the others. */

import { range } from "d3-array";
import { useMemo, useState } from "preact/hooks";
import { count } from "../shared/draw/format";
import { Segmented } from "../shared/ui/controls";
import { outputText } from "./numbers";
import type { Subject } from "./payload";
import type { Store } from "./store";

const BUTTONS = 4;
const LISTED = 8;

function ClassName({ subject, column }: { subject: Subject; column: number }) {
  return (
    <span class="xw-class" title={subject.names[column]}>
      <b class="xw-clipped">{subject.names[column]}</b>
      <span class="xw-soft">{outputText(subject, subject.outputs[column]!)}</span>
    </span>
  );
}

function Search({ store, ranked }: { store: Store; ranked: number[] }) {
  const subject = store.subject.value!;
  const [query, setQuery] = useState<string | null>(null);
  const [cursor, setCursor] = useState(0);
  // Each view is a tree of its own, so useId would repeat itself on a page.
  const list = useMemo(() => `xw-${Math.random().toString(36).slice(2)}`, []);
  const wanted = query?.trim().toLowerCase() ?? "";
  const name = (column: number) => subject.names[column]!.toLowerCase();
  const matches = ranked
    .filter((column) => name(column).includes(wanted))
    .sort((one, other) => Number(name(other) === wanted) - Number(name(one) === wanted));
  const listed = query === null ? [] : matches.slice(0, LISTED);
  const search = (text: string | null) => {
    setQuery(text);
    setCursor(0);
  };
  const choose = (column: number) => {
    store.set("_column", column);
    search(null);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    if (step && query === null) search("");
    else if (step) setCursor((cursor + step + listed.length) % Math.max(1, listed.length));
    if (event.key === "Enter" && cursor < listed.length) choose(listed[cursor]!);
    if (event.key === "Escape") search(null);
  };
  const some = ranked.length < subject.names.length ? " saved" : "";
  const prompt = `Search ${count(ranked.length)}${some} ${subject.classifies ? "classes" : "outputs"}`;
  return (
    <div class="xw-search">
      <input
        type="text"
        role="combobox"
        aria-label={prompt}
        aria-expanded={query !== null}
        aria-controls={list}
        aria-activedescendant={listed.length > 0 ? `${list}-${cursor}` : undefined}
        placeholder={prompt}
        value={query ?? ""}
        onClick={() => search(query ?? "")}
        onInput={(event) => search(event.currentTarget.value)}
        onBlur={() => search(null)}
        onKeyDown={onKeyDown}
      />
      <div class="xw-matches" hidden={query === null}>
        <div id={list} role="listbox" aria-label="Matches">
          {listed.map((column, place) => (
            <div
              key={column}
              id={`${list}-${place}`}
              role="option"
              tabIndex={-1}
              aria-selected={place === cursor}
              onPointerMove={() => setCursor(place)}
              onMouseDown={(event) => {
                event.preventDefault(); // or the box would lose the focus and close first
                choose(column);
              }}
            >
              <ClassName subject={subject} column={column} />
            </div>
          ))}
        </div>
        {matches.length === 0 && (
          <p class="xw-small" role="status">
            No name contains that.
          </p>
        )}
        {matches.length > LISTED && (
          <p class="xw-small">and {count(matches.length - LISTED)} more</p>
        )}
      </div>
    </div>
  );
}

export function ClassPicker({ store }: { store: Store }) {
  const [subject, column] = [store.subject.value!, store.column.value];
  const { outputs } = subject;
  const saved = store.saved.value;
  const ranked = useMemo(
    () =>
      (saved?.classes.map((one) => one.column) ?? range(outputs.length)).sort(
        (one, other) => outputs[other]! - outputs[one]!,
      ),
    [outputs, saved],
  );
  if (ranked.length < 2 || !(store.live.value || saved)) return null;
  const offered = [...new Set([...ranked.slice(0, BUTTONS), column])];
  return (
    <div class="xw-classes">
      <span class="xw-slider-name">{subject.classifies ? "Class" : "Output"}</span>
      <Segmented
        label="What to explain"
        options={offered.map((value) => ({
          value,
          label: <ClassName subject={subject} column={value} />,
        }))}
        value={column}
        onChange={(chosen) => store.set("_column", chosen)}
      />
      {ranked.length > BUTTONS && <Search store={store} ranked={ranked} />}
    </div>
  );
}
