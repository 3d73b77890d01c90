"""Training runs as a picture and a table, for a saved notebook."""

from __future__ import annotations

import pandas as pd
from matplotlib.figure import Figure

from ...plots import _style as style
from ..shared.still import Still

_MOST_CHARTS, _ACROSS = 9, 3


def still_of(histories: dict[str, pd.DataFrame], text: str) -> Still:
    table = pd.concat(histories).drop(columns="diverged").dropna(axis=1, how="all")
    if table.empty:
        return Still(None, None, text)
    columns = [one for one in table.columns if "stable_rank" not in one or one == "stable_rank"]
    columns = columns[:_MOST_CHARTS]
    rows = -(-len(columns) // _ACROSS)
    figure = Figure(figsize=(10, 2.3 * rows), layout="constrained")
    for place, column in enumerate(columns):
        ax, key = style.prepared(figure.add_subplot(rows, _ACROSS, place + 1)), []
        for k, (name, history) in enumerate(histories.items()):
            if column in history:
                own, series = history[column].dropna(), style.numbered(name, k)
                key.append((style.line(ax, series, own.index, own, k), style.short(name)))
        named = len(histories) > 1 and place == len(columns) - 1
        style.finish(ax, style.short(column), "Step", key=key if named else None)
    return Still(figure, table[columns].groupby(level=0, sort=False).tail(1), text)
