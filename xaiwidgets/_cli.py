"""The `xaiwidgets` command: the notebooks, an example's scores, the experiments and the cache."""

import argparse
import os
import sys
import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

import xaiwidgets as xw

from ._runtime.disk import DiskCache
from ._runtime.files import replaced, require_destination
from .examples import load
from .examples._datasets import DATASETS

_TOUR = "01-tour.ipynb"
# Explaining all 5,000 digits with every method takes too long for a first look.
_DEMO_DIGITS = 500
_DEMO_WIDTH = 100
_DEMO_COLUMNS = ["normalised_astuteness", "locality", "mean_ratio", "max_ratio"]
_DEMO_CORRECTNESS_KEY = """\
Error is an explainer's relative distance from its question's true answer, measured on the model:
10% or less is right. Reasons is the share of rows whose top three are right. Noise is the error
that the seed causes. Locality is the change between near rows over that between any two: lower is
steadier, and pure noise scores 1."""
_DEMO_RATIOS_KEY = """\
A pair's ratio is the change in its explanation over the distance between its rows: lower is
steadier. Compare ratios in one unit, ig with shap and smoothgrad with lime. Normalised astuteness
is 1 - mean/max ratio, so a single bad pair raises it; read it beside the others."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    own, for_lab = _split_off_lab_options(sys.argv[1:] if arguments is None else list(arguments))
    options = _parser().parse_args(own, argparse.Namespace(for_lab=for_lab))
    try:
        options.run(options)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130  # what a shell reports for Ctrl-C
    except (OSError, ValueError) as error:
        print(f"xaiwidgets: error: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="xaiwidgets", description="See which explanation of a model to trust."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {xw.__version__}")
    commands = parser.add_subparsers(title="commands")
    parser.set_defaults(run=lambda _: parser.print_help())

    lab = commands.add_parser(
        "lab",
        help="open the tour in JupyterLab",
        usage="%(prog)s [-h] [FOLDER] [JupyterLab options]",
        description="Copy the notebooks into FOLDER, overwriting none, and open the tour.",
        epilog="Options after FOLDER, such as --no-browser or --port 8890, go to JupyterLab.",
    )
    _add_folder(lab, "xaiwidgets-notebooks")
    lab.set_defaults(run=lambda given: _lab(_as_folder(given.folder).resolve(), given.for_lab))

    demo = commands.add_parser("demo", help="print the scores and the verdict for an example")
    demo.add_argument(
        "example", nargs="?", choices=list(DATASETS), default="iris", help="default: %(default)s"
    )
    demo.add_argument(
        "--html", type=Path, metavar="FILE", help="also write the explorer as an offline page"
    )
    demo.set_defaults(run=lambda given: _demo(given.example, given.html))

    reproduce = commands.add_parser(
        "reproduce",
        help="recompute the paper's tables and figures",
        description="Write report.md, CSV tables and figures into FOLDER, replacing earlier ones. "
        "Finished runs are kept there, so an interrupted command carries on where it stopped.",
    )
    _add_folder(reproduce, "xaiwidgets-reproduction")
    reproduce.add_argument(
        "--quick", action="store_true", help="few rows and depths: seconds, not minutes"
    )
    reproduce.add_argument("--seeds", type=int, metavar="N", help="default: 5, or 1 with --quick")
    reproduce.set_defaults(run=lambda given: _reproduce(given.folder, given.quick, given.seeds))

    cache = commands.add_parser("cache", help="show or clear the saved explanations")
    cache.add_argument("action", nargs="?", choices=["clear"], help="remove every entry")
    cache.add_argument("--clear", action="store_true", help="the same as clear")
    cache.set_defaults(run=lambda given: _cache(clear=given.clear or given.action == "clear"))
    return parser


def _add_folder(command: argparse.ArgumentParser, default: str) -> None:
    command.add_argument(
        "folder", nargs="?", default=default, metavar="FOLDER", help="default: %(default)s"
    )


def _as_folder(given: str) -> Path:
    folder = Path(given).expanduser()
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"FOLDER must be a folder, but {folder} is a file.")
    return folder


def _split_off_lab_options(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Cut at the first option, or argparse would take the 8890 of `--port 8890` for FOLDER."""
    if arguments[:1] != ["lab"] or {"-h", "--help"} & set(arguments):
        return arguments, []
    own = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    return own, arguments[len(own) :]


def _lab(folder: Path, lab_options: list[str]) -> None:
    _copy_notebooks(folder)

    from jupyterlab.labapp import LabApp

    settings = [f"--notebook-dir={folder}", f"--LabApp.default_url=/lab/tree/{_TOUR}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        settings.append("--allow-root")  # containers often have no other user
    # Lab refuses an option that is given twice, so the user's own take the place of these.
    given = {option.partition("=")[0] for option in lab_options}
    settings = [setting for setting in settings if setting.partition("=")[0] not in given]
    LabApp.launch_instance(argv=settings + lab_options)


def _copy_notebooks(folder: Path) -> None:
    package = Path(__file__).parent
    # A wheel carries the notebooks inside the package; a checkout keeps them beside it.
    shipped = package / "_notebooks"
    source = shipped if shipped.is_dir() else package.parent / "notebooks"
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in sorted(source.glob("*.ipynb")):
        copy = folder / notebook.name
        if os.path.lexists(copy):
            print(f"Kept your {copy}", flush=True)
        else:
            with replaced(copy) as file:  # or half a copy would be kept as the user's
                file.write(notebook.read_bytes())
            print(f"Copied {copy}", flush=True)


def _demo(example: str, page: Path | None) -> None:
    if page:
        require_destination(page)
    print(f"Training a network on {example} and explaining it...", file=sys.stderr)
    model, X, y = load(example)
    rows = f"{len(X):,} rows"
    if example == "mnist":
        rows = f"the first {_DEMO_DIGITS} of {len(X):,} digits"
        X, y = X[:_DEMO_DIGITS], y[:_DEMO_DIGITS]
    study = xw.evaluate(model, X, y=y)
    summary = study.summary()

    print(f"{example}: {rows}")
    print(
        f"{summary['pairs'].max():,} pairs lie within r = {study.median_distance:.3g}, "
        "the median distance.\n"
    )
    scores = summary[_DEMO_COLUMNS].rename(columns=lambda c: c.replace("_", " ")).rename_axis(None)
    print(scores.to_string(float_format="{:.4f}".format, col_space=11), end="\n\n")
    print(
        _DEMO_RATIOS_KEY, _correctness_table(study), _DEMO_CORRECTNESS_KEY, sep="\n\n", end="\n\n"
    )
    for sentence in study.verdict().sentences:
        print(textwrap.fill(sentence, _DEMO_WIDTH, subsequent_indent="  "))
    if page:
        xw.explore(study).save_html(page)
        print(f"\nWrote {page}")


def _correctness_table(study: xw.Study) -> str:
    answers = study.correctness().join(study.summary()["locality"]).rename_axis(None)
    columns = ["question", "right", "error", "reasons", "noise", "locality"]
    shown = answers[columns]
    return shown.to_string(
        formatters={"locality": "{:.2f}".format}, float_format="{:.1%}".format, na_rep="-"
    )


def _reproduce(folder: str, quick: bool, seeds: int | None) -> None:
    from .examples._reproduction.command import reproduce
    from .examples._reproduction.plan import FULL, QUICK

    if seeds is None:
        seeds = 1 if quick else 5
    tell = partial(print, file=sys.stderr)
    report = reproduce(_as_folder(folder), QUICK if quick else FULL, seeds, tell)
    print(f"Wrote {report}, with the tables and figures beside it.")


def _cache(clear: bool) -> None:
    cache = DiskCache()
    if clear:
        entries, size = cache.clear()
        noun = "entry" if entries == 1 else "entries"
        print(f"Removed {entries:,} {noun} ({_in_units(size)}) from {cache.folder}")
        return
    entries, size = cache.usage()
    print(f"Folder   {cache.folder}")
    print(f"Entries  {entries:,}")
    print(f"Size     {_in_units(size)}")
    print(f"Limit    {_in_units(cache.limit)}")


def _in_units(size: int) -> str:
    for unit, scale in [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)]:
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"
