/** Texts, with each word or passage coloured by its attribution. */

import { brief } from "../../../shared/draw/format";
import {
  Bar,
  byPart,
  CHANGE,
  HeatKey,
  MarkKey,
  peakOf,
  useShade,
  WhiskerKey,
  withMargin,
} from "./marks";
import type { Tokens } from "./payload";
import type { ViewProps } from "./sides";

const PLAIN = "tex2jax_ignore mathjax_ignore";

export function Words(props: ViewProps) {
  return (props.sides[0]!.drawing as Tokens).passages ? (
    <Passages {...props} />
  ) : (
    <RunningText {...props} />
  );
}

function Heading({ of, marked }: { of: Tokens; marked: number[][] | undefined }) {
  return (
    <>
      {of.heading.map(([title, text], line) => (
        <p key={title} dir="auto" class={`xw-heading-line ${PLAIN}`}>
          <span class="xw-soft">{title}:</span>
          {text.split(" ").map((word, k) => (
            <>
              {" "}
              <span data-differs={marked?.[line]?.includes(k)}>{word}</span>
            </>
          ))}
        </p>
      ))}
    </>
  );
}

function RunningText(props: ViewProps) {
  const { sides, difference } = props;
  const { values, margins, change, peak } = byPart(props);
  const shade = useShade(peak);
  const word = (side: number, k: number, value: number, title: string, gone = false) => {
    const label = sides[side]!.drawing!.labels[k]!;
    const marks = { "data-differs": difference?.marked[side]?.includes(k), "data-gone": gone };
    return (
      <>
        <span title={title} style={{ background: shade(value) }} {...marks}>
          {label.trim()}
        </span>
        {(gone || /\s$/.test(label)) && " "}
      </>
    );
  };
  return (
    <div class="xw-texts">
      {sides.map(({ card, drawing }, side) => (
        <>
          {card}
          <div>
            <Heading of={drawing as Tokens} marked={difference?.heading[side]} />
            <p dir="auto" class={PLAIN}>
              {drawing!.labels.length === 0 && <i class="xw-soft">An empty text</i>}
              {values[side]!.map((own, k) =>
                word(side, k, own, withMargin(own, margins[side]![k])),
              )}
            </p>
          </div>
        </>
      ))}
      {change && (
        <>
          <div class="xw-change-card">{CHANGE}</div>
          <p dir="auto" class={PLAIN}>
            {difference!.places.map(([a, b], k) =>
              word(b < 0 ? 0 : 1, b < 0 ? a : b, change[k]!, brief(change[k]!), b < 0),
            )}
          </p>
        </>
      )}
      <span />
      <div class="xw-keys">
        <HeatKey peak={peak} />
        <MarkKey>{difference?.summary}</MarkKey>
      </div>
    </div>
  );
}

/** A passage keeps the number that it has on the first side, wherever it moves to. */
function Passages(props: ViewProps) {
  const { sides, difference } = props;
  const { values, margins, change, peak } = byPart(props);
  const shade = useShade(peak);
  const reach = peak + peakOf(margins) || 1;
  return (
    <>
      <div class="xw-passages">
        {sides.map(({ name, card, drawing }, side) => {
          const merged = side === 1 ? difference?.places : undefined;
          const places = merged ?? drawing!.labels.map((_, k) => [k, k] as const);
          return (
            <div key={name}>
              {card}
              <Heading of={drawing as Tokens} marked={difference?.heading[side]} />
              <table aria-label={name}>
                <thead>
                  <tr>
                    <td colSpan={2} />
                    <th class="xw-bar-cell">Attribution</th>
                    {merged && change && <th class="xw-bar-cell">Change</th>}
                  </tr>
                </thead>
                <tbody>
                  {places.map(([a, b], k) => {
                    const [gone, value] = [b < 0, values[side]![b] ?? 0];
                    const differs = gone || difference?.marked[side]?.includes(b);
                    return (
                      <tr key={k}>
                        <th scope="row">
                          <span data-differs={differs}>{a < 0 ? "new" : a + 1}</span>
                        </th>
                        <td dir="auto" class={`xw-passage ${PLAIN}`}>
                          <span data-gone={gone} style={{ background: shade(value) }}>
                            {gone ? sides[0]!.drawing!.labels[a] : drawing!.labels[b]}
                          </span>
                        </td>
                        <td class="xw-bar-cell">
                          {!gone && <Bar value={value} reach={reach} margin={margins[side]![b]} />}
                        </td>
                        {merged && change && (
                          <td class="xw-bar-cell" data-change>
                            <Bar value={change[k]!} reach={reach} />
                          </td>
                        )}
                      </tr>
                    );
                  })}
                </tbody>
              </table>
            </div>
          );
        })}
      </div>
      <div class="xw-keys">
        <HeatKey peak={peak} />
        <MarkKey>{difference?.summary}</MarkKey>
        {peakOf(margins) > 0 && <WhiskerKey />}
      </div>
    </>
  );
}
