"""The manual's copy of ALCOVE, with a learning rate after errors, against the built-in one, on one core."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fitkit
from studies.speed.common import LEARNERS, race

PARAMS = {"c": 5.8219, "phi": 1.9539, "lambda_a": 0.9856, "lambda_w": 0.0754}
MANUAL = Path(__file__).parents[2] / "docs" / "fast-model.md"

with TemporaryDirectory() as folder:
    fitkit.copy_model("alcove", file := Path(folder, "mine.py"))
    text = file.read_text("utf-8")
    for hunk in re.findall(r"(?s)```diff\n(.*?)```", MANUAL.read_text("utf-8"))[0].split(" ...\n"):
        old, new = ("".join(x[1:] for x in hunk.splitlines(True) if x[0] != sign) for sign in "+-")
        text = text.replace(old, new)
    file.write_text(text, "utf-8")
    for precision in ("single", "double"):
        objective = partial(fitkit.Objective, source="nosofsky1994", learners=LEARNERS, precision=precision)
        race(
            {
                f"own, {precision}": partial(objective(str(file)), PARAMS | {"boost": 1}),
                f"built in, {precision}": partial(objective("alcove"), PARAMS),
            }
        )
