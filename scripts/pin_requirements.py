"""Rewrite requirements-dev.txt from pyproject.toml, for every platform and supported Python.

Existing pins are kept where they still fit. Arguments go to `uv pip compile`: `--upgrade` moves
every pin, and `--upgrade-package NAME` moves one. To move torch, edit its line and install it.
"""

import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "requirements-dev.txt"
HEADER = "# The development environment. `make pins` writes this file from pyproject.toml.\n"
# torch has no build for these, and pins made only for them would leak into the next resolution.
INTEL_MACS = "platform_machine == 'x86_64' and sys_platform == 'darwin'"


def main(uv_arguments: list[str]) -> None:
    # PyPI's torch for Linux requires gigabytes of CUDA packages, and pinning those would force
    # them on CPU builds too. So torch is pinned apart, and only what every build needs is resolved.
    torch = metadata.distribution("torch")
    common_needs = [need for need in torch.requires or [] if ";" not in need]

    with tempfile.TemporaryDirectory() as scratch:
        needs, excluded, resolved = (Path(scratch, name) for name in ("needs", "excluded", "out"))
        needs.write_text("\n".join(common_needs))
        excluded.write_text("torch")
        resolved.write_text(PINS.read_text())  # uv prefers the versions it finds in its output
        command = ["uv", "pip", "compile", "pyproject.toml", str(needs), "--extra=dev"]
        options = ["--universal", "--python-version=3.11", "--no-header", "--no-annotate", "-q"]
        files = [f"--excludes={excluded}", f"--output-file={resolved}"]
        subprocess.run([*command, *options, *files, *uv_arguments], cwd=ROOT, check=True)
        lines = resolved.read_text().splitlines()

    pins = [line for line in lines if line[:1].isalnum() and INTEL_MACS not in line]
    pins.append(f"torch=={torch.version.partition('+')[0]}")
    pins.sort(key=lambda pin: pin.partition("==")[0])
    PINS.write_text(HEADER + "\n".join(pins) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
