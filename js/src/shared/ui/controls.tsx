import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";

export interface Option<Value> {
  value: Value;
  label: ComponentChildren;
}

interface ChoiceProps<Value> {
  label: string;
  options: Option<NoInfer<Value>>[];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

/** A row of buttons of which one is pressed. */
export function Segmented<Value>({ label, options, value, onChange }: ChoiceProps<Value>) {
  return (
    <fieldset class="xw-segmented" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}

export function Menu<Value>({ label, options, value, onChange }: ChoiceProps<Value>) {
  const chosen = options.findIndex((option) => option.value === value);
  // There may be thousands of features to choose from.
  const items = useMemo(
    () => options.map((option) => <option key={option.value}>{option.label}</option>),
    [options],
  );
  return (
    <label class="xw-menu">
      <span>{label}</span>
      <select
        aria-label={label}
        ref={(select) => {
          // Setting it forces a layout, even when nothing changes.
          if (select && select.selectedIndex !== chosen) select.selectedIndex = chosen;
        }}
        onChange={(event) => onChange(options[event.currentTarget.selectedIndex]!.value)}
      >
        {items}
      </select>
    </label>
  );
}

interface PanelProps {
  name: string;
  title: string;
  /** One plain sentence on how to read the panel. */
  help: ComponentChildren;
  tools?: ComponentChildren;
  /** The marks are stand-ins until Python sends the values for a typed radius. */
  pending?: boolean;
  wide?: boolean;
  children: ComponentChildren;
}

export function Panel({ name, title, help, tools, pending, wide, children }: PanelProps) {
  return (
    <section class={`xw-panel xw-${name}`} data-wide={wide} aria-busy={pending}>
      <div class="xw-panel-head">
        <h4>{title}</h4>
        <div class="xw-tools">{tools}</div>
      </div>
      <p class="xw-help">{help}</p>
      <div class="xw-panel-body">{children}</div>
    </section>
  );
}

/** Each error that there is, once. */
export function Errors({ errors }: { errors: (string | false | null | undefined)[] }) {
  return [...new Set(errors)].filter(Boolean).map((error) => (
    <p key={error} class="xw-notice xw-notice-error" role="alert">
      {error}
    </p>
  ));
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="xw-empty">{children}</p>;
}
