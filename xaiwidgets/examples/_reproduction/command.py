"""Every experiment, from training to the report."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

from ..._basics import checks
from . import runs
from .figures import draw_figures
from .plan import Network, Plan
from .report import write_report
from .runs import Results


def reproduce(folder: Path, plan: Plan, seeds: int, tell: Callable[[str], None]) -> Path:
    """Do the runs that `folder` does not hold yet, and return the path of the report."""
    checks.whole_number("--seeds", seeds, 1)
    # Each size has its own runs, so that a quick one never overwrites a full one's.
    kept = folder / f"runs-{plan.name}"
    kept.mkdir(parents=True, exist_ok=True)
    done: dict[Network, list[runs.Run]] = {network: [] for network in plan.networks}
    total = seeds * len(done)
    for count, (seed, network) in enumerate(product(range(seeds), plan.networks), 1):
        settings = plan.settings_for(network)
        earlier = runs.finished(kept, network, seed, settings)
        run = earlier or runs.perform(kept, network, seed, settings)
        done[network].append(run)
        state = "already done" if earlier else f"{run.cpu_seconds:.1f} CPU s"
        tell(f"{count}/{total} {network}, seed {seed}: {state}")
        for message in run.warnings:
            tell(f"  Warning: {message}")
    return write_report(folder, Results(plan, done), draw_figures(folder, kept))
