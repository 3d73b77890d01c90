"""Run the benchmarks and print their tables in Markdown."""

import argparse
import importlib
import os
import platform
import sys

SUITES = [
    *("explainers", "other_models", "first_use", "pairs", "field_metrics", "scale", "widget"),
    *("shap_accuracy", "wide_shap", "intervals", "trees", "reasons"),
    *("nearest", "worst", "photographs", "devices"),
    *("correctness_cost", "duels", "roughness", "answers"),
]
WITH_OPTIONS = [
    *("shap_accuracy", "trees", "widget", "nearest", "correctness_cost", "duels", "answers"),
]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"Named alone, these take options, which SUITE -h lists: {', '.join(WITH_OPTIONS)}.",
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    given = sys.argv[1:]
    has_options = len(given) > 1 and given[0] in WITH_OPTIONS and given[1].startswith("-")
    names, options = (given[:1], given[1:]) if has_options else (given, [])
    chosen = parser.parse_args(names).suites or SUITES
    if unknown := set(chosen) - set(SUITES):
        parser.error(f"unknown suite {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        suite = importlib.import_module(f"benchmarks.{name}")
        suite.main(*([options] if name in WITH_OPTIONS else []))


if __name__ == "__main__":
    main()
