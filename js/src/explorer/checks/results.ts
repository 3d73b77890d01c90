/** What each check sends. It mirrors `_views/checks.py`. */

/** A DataFrame by column. Booleans arrive as 0 and 1. */
type Columns<Row> = { [Name in keyof Row]: ArrayLike<Row[Name]> };

export function rowsOf<Row>(table: Columns<Row>): Row[] {
  const columns = Object.entries<ArrayLike<unknown>>(table);
  return Array.from(
    columns[0]![1],
    (_, row) => Object.fromEntries(columns.map(([name, values]) => [name, values[row]])) as Row,
  );
}

type Fields<Text extends string, Numeric extends string> = Record<Text, string> &
  Record<Numeric, number>;

export type PartScore = "locality" | "mean_ratio" | "max_ratio" | "mean_lle";
export type Part = Fields<"explainer", "rows" | PartScore> & { part: string | number };
export type Sweep = Fields<"explainer" | "setting", "count" | "noise" | "in_use" | "enough">;
export type AgreementScore = "same_top_feature" | "top_k_overlap" | "rank_correlation";
export type FieldMetric =
  | `${"max" | "avg"}_sensitivity`
  | `relative_${"input" | "output" | "representation"}_stability`
  | "prediction_changes";
type Bound = Fields<
  "explainer" | "theorem" | "note",
  | "alpha"
  | "lipschitz"
  | "lipschitz_upper"
  | "needed"
  | "published"
  | "slack"
  | "astuteness"
  | "held"
  | "certified"
  | "on_surrogates"
>;

/** The x values, then the y values. */
export type Curve = [Float64Array, Float64Array];

export type LayerRow = Fields<
  "layer" | "kind" | "note",
  | "width"
  | "stable_rank"
  | "stable_rank_centred"
  | "weight_stable_rank"
  | "lipschitz_lower"
  | "lipschitz_lower_by_rank"
  | "max_ratio"
  | "lipschitz_upper"
  | "generalisation"
  | "headline"
> &
  Record<"singular_values" | "weight_singular_values", Curve>;

export interface Results {
  classes: Columns<Part>;
  border: Columns<Part>;
  selection: Columns<Part>;
  column: Columns<Part>;
  margins: { margin: Float64Array; lle: Float64Array };
  features: {
    table: Columns<Fields<"feature", "share_of_change" | "share_of_distance">>;
    /** For images: each pixel's share of the change, and of the distance. */
    maps: Float32Array[] | null;
    count: number;
  };
  differences: Columns<
    Fields<"score" | "first" | "second", "difference" | "low" | "high" | "separated">
  >;
  noise: Columns<
    Fields<"explainer", "relative_to_size" | "relative_to_neighbours" | "top_feature_changes">
  >;
  sweep: { table: Columns<Sweep>; tolerance: number };
  faithfulness: Columns<
    Fields<
      "explainer",
      | `faithfulness${"" | "_low" | "_high"}`
      | "chance"
      | "faithful"
      | `${"deletion" | "insertion" | "randomised_similarity"}${"" | "_random"}`
    >
  >;
  agreement: { table: Columns<Fields<"first" | "second", AgreementScore>>; top: number };
  field_metrics: Columns<Fields<"explainer", "sparseness" | FieldMetric>>;
  guarantees: { table: Columns<Bound>; curves: Record<string, Curve> };
  layers: Columns<LayerRow>;
  ranks: Columns<Fields<"explainer", "rank" | "centred">>;
}
