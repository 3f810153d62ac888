"""Fixtures for the outside programs that show a report: a browser and pdflatex.

A test that needs a missing program is skipped, unless a variable says that it is required.
"""

import os
import shutil
import subprocess

import pytest

# Chrome comes first: Ubuntu allows it a sandbox, and does not allow an unpackaged Chromium one.
BROWSERS = ("google-chrome", "chromium", "chromium-browser")
_QUIET_AND_HEADLESS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def _first_installed(names, required_by):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        stop = pytest.fail if os.environ.get(required_by) else pytest.skip
        stop(f"{' or '.join(names)} is not installed")
    return program


@pytest.fixture
def browser(tmp_path_factory):
    """Return a function that opens an HTML file, and returns its DOM after its scripts have run."""
    command = [_first_installed(BROWSERS, "RSCLF_REQUIRE_BROWSER"), *_QUIET_AND_HEADLESS]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # it refuses to start as root with one

    def dom_of(page, *flags):
        profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
        arguments = [profile, *flags, "--dump-dom", page.as_uri()]
        result = subprocess.run([*command, *arguments], capture_output=True, timeout=120)
        assert result.returncode == 0, result.stderr.decode(errors="replace")[-2000:]
        return result.stdout.decode()

    return dom_of


@pytest.fixture
def pdflatex():
    """Return a function that compiles a .tex file in its own folder, and returns the log."""
    program = _first_installed(["pdflatex"], "RSCLF_REQUIRE_LATEX")

    def log_of(source):
        command = [program, "-interaction=nonstopmode", "-halt-on-error", source.name]
        result = subprocess.run(command, cwd=source.parent, capture_output=True, timeout=120)
        log = result.stdout.decode(errors="replace")
        assert result.returncode == 0, log[-2000:]
        return log

    return log_of
