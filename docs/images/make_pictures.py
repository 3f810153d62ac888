"""Makes the manual's pictures of the HTML report, beside this file. It needs Chromium or Chrome."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

HERE = Path(__file__).resolve().parent
CUSTOMERS = HERE.parent / "examples" / "customers.csv"
WINDOW = "900,1600"
MARGIN, COLOURS = 16, 256


def rsclf(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "rsclf", *arguments], check=True)


def compare(run: Path, *options: str) -> None:
    rsclf("compare", CUSTOMERS, "--format", "html", "--out", run, *options)


def photograph(run: Path, shown: str, name: str) -> None:
    """Save a picture of the parts of a run's report that the CSS selector ``shown`` matches."""
    others = f"body *:not(:is({shown}), :is({shown}) *, :has({shown}))"
    style = f"<style>{others} {{ display: none !important }}</style></head>"
    page, shot = run / "part.html", run / "part.png"
    report = (run / "report.html").read_text(encoding="utf-8")
    page.write_text(report.replace("</head>", style), encoding="utf-8")
    browser = shutil.which("google-chrome") or shutil.which("chromium") or sys.exit("No browser.")
    flags = ["--headless", "--hide-scrollbars", f"--window-size={WINDOW}", f"--screenshot={shot}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # it refuses to start as root with one
    subprocess.run([browser, *flags, page.as_uri()], check=True, capture_output=True)
    picture = Image.open(shot).convert("RGB")
    picture = ImageOps.expand(picture.crop(ImageOps.invert(picture).getbbox()), MARGIN, "white")
    picture.quantize(COLOURS).save(HERE / name, optimize=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        # The same commands as in compare.md and decisions.md.
        plain, costed = (Path(folder, name, "compare-customers") for name in ("plain", "costed"))
        compare(plain, "-m", "logistic,adaptive-kernel,knn,majority")
        photograph(plain, "#section-1, #section-2", "recommendation.png")
        compare(costed, "-m", "logistic,knn,majority", "--costs", "miss=200,false-alarm=20,hit=20")
        rsclf("explain", costed)
        photograph(costed, ".slider", "thresholds.png")
        photograph(costed, "figure[id^=effects]", "effects.png")
