import type { FunctionComponent } from "preact";
import type { Store } from "../state/store";
import { Breakdown } from "./breakdown";
import { Faithfulness } from "./faithfulness";
import { FieldMetrics } from "./field-metrics";
import { Guarantees } from "./guarantees";
import { Layers } from "./layers";
import { Noise } from "./noise";
import { Radius } from "./radius";

/** The tabs, keyed by the names that `explore(panels=...)` takes. */
export const CHECK_PANELS: Record<
  string,
  { title: string; Panel: FunctionComponent<{ store: Store }> }
> = {
  breakdown: { title: "Where it breaks", Panel: Breakdown },
  radius: { title: "Radius", Panel: Radius },
  noise: { title: "Sampling noise", Panel: Noise },
  faithfulness: { title: "Faithfulness", Panel: Faithfulness },
  field_metrics: { title: "Other metrics", Panel: FieldMetrics },
  guarantees: { title: "Guarantees", Panel: Guarantees },
  layers: { title: "Layers", Panel: Layers },
};
