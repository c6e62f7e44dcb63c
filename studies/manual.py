"""Run the commands whose output the manual shows, and write that output into them.

Each `text` block is replaced by as many paragraphs of output as it has now.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "runs" / "manual" / "fitkit"  # a study is named after its folder
SHOWN = re.compile(
    r"(```sh\n(?:[^`]*?(?:&& \S*/)?(fitkit [^`&\n]*)\n|[^`]*)```(?:(?!```).)*```text\n)(.*?)(\n```)",
    re.DOTALL,
)


def run(*words: str) -> str:
    environment = os.environ | {"COLUMNS": "80"}
    return subprocess.check_output([sys.executable, *words], cwd=FOLDER, env=environment, text=True)


def refreshed(block: re.Match[str]) -> str:
    before, command, old, after = block.groups()
    if command:
        output = run("-m", *shlex.split(command))
    else:
        output = "\n".join((FOLDER / "raw" / "sim01.csv").read_text("utf-8").splitlines()[:3])
    return before + "\n\n".join(output.strip().split("\n\n")[: old.count("\n\n") + 1]) + after


FOLDER.mkdir(parents=True, exist_ok=True)
(FOLDER / "study.toml").unlink(missing_ok=True)
run(str(ROOT / "docs" / "example_lab.py"))
(FOLDER / "gratings.toml").unlink(missing_ok=True)
run(str(ROOT / "docs" / "example_bounds.py"))
run("-m", "fitkit", "init", "gratings", "--out", "gratings.toml")
run(str(ROOT / "docs" / "example_test.py"))
walkthrough = ROOT / "docs" / "walkthrough.md"
for page in (
    ROOT / "README.md",
    walkthrough,
    ROOT / "docs" / "strategies.md",
    ROOT / "docs" / "exemplars.md",
):
    page.write_text(SHOWN.sub(refreshed, page.read_text("utf-8")), "utf-8")

report = BeautifulSoup((FOLDER / "runs" / "beetles" / "population.html").read_text("utf-8"), "html.parser")
results = " ".join(report.select("#results")[0].get_text().split()).partition(" The model had")[0]
quoted = textwrap.fill(results, 120, initial_indent="> ", subsequent_indent="> ", break_on_hyphens=False)
walkthrough.write_text(
    re.sub(r"(?m)(^> .*\n)+", lambda _: quoted + "\n", walkthrough.read_text("utf-8")), "utf-8"
)
shutil.copy(FOLDER / "runs" / "rehder2005" / "figures" / "learning.png", ROOT / "docs")
