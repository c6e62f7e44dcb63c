"""Redraw Figures 1 to 3 of Gennari (1991), and set each claim of the paper beside what fitkit measures."""

import sys
from pathlib import Path

import pandas as pd

import fitkit
from studies.gennari1991.domains import CLEAN, IRRELEVANT, NOISY, artificial, heart, voting

ORDERS = 200

out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/gennari1991")
made = fitkit.concept_curves(artificial(20_000), "13", train=100, test=100, orders=ORDERS)
votes = fitkit.concept_curves(voting(), "party", train=200, test=100, orders=ORDERS)
hearts = fitkit.concept_curves(heart(), "diameter narrowing", train=200, test=100, orders=ORDERS)

out.mkdir(parents=True, exist_ok=True)
figures = {
    "figure1-artificial": (made.plot("learning"), "Artificial domain (simulated data)"),
    "figure2-inspections": (
        made.plot("inspections"),
        "Artificial domain (simulated data): 1-12 irrelevant, 14-16 clean, 17-20 noisy",
    ),
    "figure3-voting": (votes.plot("learning"), "Congressional voting"),
    "figure3-heart": (hearts.plot("learning"), "Cleveland heart disease"),
}
for name, (figure, title) in figures.items():
    figure.supxlabel(title, fontsize=9)
    figure.savefig(out / f"{name}.png", dpi=300)
    figure.savefig(out / f"{name}.pdf")


def report(claim: str, measured: str, holds: object) -> None:
    print(f"| {claim} | {measured} | {'agrees' if holds else 'DIFFERS'} |")


def errors(curves: pd.DataFrame, instances: int) -> str:
    row = curves.to_dict("index")[instances]
    difference = "difference {difference:z.3f} ± {difference_se:.3f}".format_map(row)
    return f"{row['error_attention']:.3f} against {row['error_no_attention']:.3f} ({difference})"


a, v, h = (x.curves.set_index("instances") for x in (made, votes, hearts))
clean, noisy, irrelevant = (
    made.inspections.iloc[-1][names].mean() for names in (CLEAN[1:], NOISY, IRRELEVANT)
)
by_vote, by_sign = votes.inspections.iloc[-1], hearts.inspections.iloc[-1]
salvador, contras, immigration = by_vote[["el-salvador-aid", "aid-to-nicaraguan-contras", "immigration"]]

print(
    f"Means over {ORDERS} orders. Errors are with attention against without, ± the SE of their difference.\n"
)
print("| The paper says | Measured | |\n| --- | --- | --- |")
report("Artificial: the same final error", errors(a, 100), abs(a.difference[100]) <= 0.02)
report(
    "Artificial: slower learning with attention",
    f"after 10, {errors(a, 10)}",
    a.difference[10] > 3 * a.difference_se[10],
)
report("Artificial: equal error from about 30 instances", errors(a, 30), abs(a.difference[30]) <= 0.02)
report(
    "Artificial: 12 to 15 looks at first",
    f"{a.inspected[5]:.1f} after 5, {a.inspected[10]:.1f} after 10",
    a.inspected[[5, 10]].between(12, 15).all(),
)
report(
    "Artificial: about 7 looks from about 30 instances",
    f"{a.inspected[30]:.1f} after 30, {a.inspected[100]:.1f} after 100",
    a.inspected[[30, 100]].between(5.5, 8.5).all(),
)
report(
    "Artificial: clean before noisy before irrelevant",
    f"inspected {clean:.0%}, {noisy:.0%} and {irrelevant:.0%} of the time",
    clean > noisy > irrelevant,
)
report("Artificial: clean ones almost always", f"{clean:.0%}", clean >= 0.95)
report("Artificial: irrelevant ones only rarely", f"{irrelevant:.0%}", irrelevant <= 0.2)
report("Voting: no loss of accuracy", errors(v, 200), abs(v.difference[200]) <= 0.02)
report(
    "Voting: about 9 looks, almost at once",
    f"{v.inspected[10]:.1f} after 10, {v.inspected[200]:.1f} after 200",
    v.inspected[[10, 200]].between(7.5, 10.5).all(),
)
report(
    "Voting: El Salvador and the contras, not immigration",
    f"inspected {salvador:.0%}, {contras:.0%} and {immigration:.0%} of the time",
    min(salvador, contras) > by_vote.mean() > immigration,
)
report("Heart: a minor loss of accuracy", errors(h, 200), 0 <= h.difference[200] <= 0.02)
report("Heart: about 7 looks", f"{h.inspected[200]:.1f}", abs(h.inspected[200] - 7) <= 1.5)
report(
    "Heart: looks spread more evenly than in voting",
    f"SD of the rates {by_sign.std():.2f} against {by_vote.std():.2f}",
    by_sign.std() < by_vote.std(),
)
print(f"\nFigures: {out}")
