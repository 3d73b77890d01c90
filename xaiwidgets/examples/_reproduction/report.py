"""The tables, as CSV files and one Markdown page."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from .paper import TABLES, Table, count_claims
from .plan import PROTOCOLS
from .runs import Results

_PAPER = "Probabilistic Lipschitzness and The Stable Rank for Comparing Explanation Models"
_KEY = """\
"All pairs" compares real rows, and "Sampled" each row with points drawn around it; a measure that
depends on neither has the same value in both columns. "Scores" means normalised astuteness. A claim
marked "Ours" is a variant of the one above it."""


def write_report(folder: Path, results: Results, figures: dict[str, str]) -> Path:
    """Write the page and the CSV files. `figures` gives a caption for each image file."""
    seeds = len(next(iter(results.runs.values())))
    over = f"the mean ± standard deviation over {seeds} seeds" if seeds > 1 else "from one seed"
    claims = count_claims(results)
    claims.to_csv(folder / "claims.csv", index=False)
    results.to_frame().to_csv(folder / "runs.csv", index=False)
    parts = [
        "# Reproduction",
        f"The experiments of *{_PAPER}*. Values are {over}.",
        _KEY,
        "## Claims",
        _claims(claims),
    ]
    for name, table in TABLES.items():
        frame = _beside_paper(table, results)
        frame.to_csv(folder / f"{name}.csv", index=False)
        parts += [f"## {table.title}", _values(frame)]
    parts += ["## Figures", "They show the networks of seed 0."]
    parts += [f"![{caption}]({file})\n\n{caption}" for file, caption in figures.items()]
    parts += ["## Networks", _networks(results), "## Settings", _settings(results)]
    warnings = [
        f"- {network}, seed {seed}: {message}"
        for network, runs in results.runs.items()
        for seed, run in enumerate(runs)
        for message in run.warnings
    ]
    parts += ["## Warnings", "\n".join(warnings) or "None."]
    page = folder / "report.md"
    page.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return page


def _beside_paper(table: Table, results: Results) -> pd.DataFrame:
    rows = []
    for cell in table.cells:
        if cell.network not in results.runs:
            continue
        row = {"network": cell.network_title, "measure": cell.measure_title, "paper": cell.paper}
        for protocol in PROTOCOLS:
            values = pd.Series(results.values(cell.network, cell.measure, protocol))
            row[f"{protocol}_mean"] = values.mean(skipna=False)
            row[f"{protocol}_sd"] = values.std(skipna=False)
        rows.append(row)
    return pd.DataFrame(rows).astype({"paper": float})


def _values(frame: pd.DataFrame) -> str:
    rows = [
        [
            row["measure"],
            row["network"],
            "–" if math.isnan(row["paper"]) else f"{row['paper']:g}",
            *(_spread(row[f"{protocol}_mean"], row[f"{protocol}_sd"]) for protocol in PROTOCOLS),
        ]
        for row in frame.to_dict("records")
    ]
    return _markdown(["Measure", "Network", "Paper", *PROTOCOLS.values()], rows)


def _spread(mean: float, deviation: float) -> str:
    digits = 3 if abs(mean) < 10 else 1
    return f"{mean:.{digits}f}" + ("" if math.isnan(deviation) else f" ± {deviation:.{digits}f}")


def _claims(claims: pd.DataFrame) -> str:
    rows = [
        [row["source"], row["claim"], *(f"{row[one]} of {row['runs']}" for one in PROTOCOLS)]
        for row in claims.to_dict("records")
    ]
    return _markdown(["Source", "Claim", *PROTOCOLS.values()], rows)


def _networks(results: Results) -> str:
    rows = []
    for network, runs in results.runs.items():
        facts = pd.DataFrame([run.facts for run in runs])
        checks = ["–", "–"]
        if "accuracy" in facts:
            checks = [f"{facts['accuracy'].min():.3f}", f"{facts['completeness_error'].max():.3f}"]
        seconds = sum(run.cpu_seconds for run in runs)
        rows.append([str(network), f"{facts['r'].iloc[0]:.3g}", *checks, f"{seconds:.0f}"])
    header = ["Network", "r", "Lowest accuracy", "Worst IG completeness error", "CPU seconds"]
    return _markdown(header, rows)


def _settings(results: Results) -> str:
    plan = results.plan
    columns = [asdict(one) for one in (plan.tables, plan.digits, plan.autoencoders)]
    rows = []
    for key in columns[0]:
        cells = [str(one[key] or ("all" if key.endswith("rows") else "default")) for one in columns]
        if key.startswith(("ig", "lime", "shap")):
            cells[-1] = "–"  # autoencoders are not explained
        rows.append([key.replace("_", " "), *cells])
    return _markdown(["Setting", "XOR and Iris", "MNIST", "Autoencoders"], rows)


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
