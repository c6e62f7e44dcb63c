"""Rerun Matsuka and Corter's simulations, redraw their figures, and set each claim beside its measure."""

import sys
from pathlib import Path

import matplotlib.style

from studies.matsuka_corter import claims, figures, simulations

SEED = 0

out, people = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/matsuka_corter"), simulations.peoples_jumps()
first, second, third = (
    simulations.sudden_shifts(SEED),
    simulations.individual_differences(SEED),
    simulations.six_types(SEED),
)

out.mkdir(parents=True, exist_ok=True)
plain = {"font.size": 8, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
with matplotlib.style.context(["petroff10", plain]):
    for name, figure in {
        "figure1-learners": figures.single_learners(first),
        "figure1-jumps": figures.jump_sizes(first, people),
        "figure2-redundant": figures.redundant_dimensions(second),
        "figure3-types": figures.six_types(third),
    }.items():
        figure.savefig(out / f"{name}.png", dpi=300)
        figure.savefig(out / f"{name}.pdf")

print("| The paper says | Measured | |\n| --- | --- | --- |")
for says, measured, holds in (
    *claims.sudden_shifts(first, people),
    *claims.individual_differences(second),
    *claims.six_types(third),
    *claims.many_dimensions(simulations.many_dimensions(SEED)),
):
    print(f"| {says} | {measured} | {'agrees' if holds else 'DIFFERS'} |")
print(f"\nFigures: {out}")
