"""Make sure that the browser tests will find a Chromium, installing one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def main() -> None:
    if chosen := os.environ.get("XAIWIDGETS_CHROMIUM"):
        if shutil.which(chosen) is None:
            sys.exit(f"XAIWIDGETS_CHROMIUM is {chosen!r}, which is not a program.")
    elif not (is_installed() or install_with_apt() or install_with_playwright()):
        sys.exit("Could not install Chromium. Put it on PATH, or name it in XAIWIDGETS_CHROMIUM.")


def is_installed() -> bool:
    if any(map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])):
        return True
    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()


def install_with_apt() -> bool:
    if shutil.which("apt-get") is None or os.geteuid() != 0:
        return False
    # Without a font, Chromium draws no text, and the tests measure text.
    install = ["install", "--yes", "--no-install-recommends", "chromium", "fonts-dejavu-core"]
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    return succeeds("apt-get", "update") and succeeds("apt-get", *install) and is_installed()


def install_with_playwright() -> bool:
    return succeeds(sys.executable, "-m", "playwright", "install", "chromium")


def succeeds(*command: str) -> bool:
    return subprocess.run(command, check=False).returncode == 0


if __name__ == "__main__":
    main()
