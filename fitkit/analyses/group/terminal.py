"""A comparison's tables, and a single fit's, as the terminal shows them."""

import math

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.misfit import decimals
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.errors import counted, listed
from fitkit.report.terminal import in_column, print_frame, print_table


def print_comparison(comparison: ComparisonRecord) -> None:
    digits = decimals(comparison.fits[0].sse)
    print()
    _print_ranking(comparison, digits)
    print()
    _print_parts(comparison, digits)
    for name in ("held_out", "parameter_intervals"):
        if len(comparison.refits.get(name, ())):
            print_frame(comparison.refits[name])
    print()


def _print_ranking(comparison: ComparisonRecord, digits: int) -> None:
    rows = [["model", "", "SSE", "price", "expected", "behind by (90%)", "adequate"]]
    for x in comparison.standings:
        scores = [in_column(score, digits) for score in (x.sse, x.penalty, x.expected_sse)]
        gap = "" if math.isnan(x.low) else f"{x.low:.{digits}f} to {x.high:.{digits}f}"
        verdict = f"{x.verdict} (close)" if x.in_words == "close" else x.verdict
        rows.append([x.model, verdict, *scores, gap, x.good_fit])
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) - {"", "-"}]
    print_table(zip(*columns, strict=True), "<<>", keys=1)


def _print_parts(comparison: ComparisonRecord, digits: int) -> None:
    parts, fitted, floor = _measured(comparison.fits[0]), comparison.fits[0].weights, comparison.floor
    rows: list[list[object]] = [
        ["SSE by part", *(x if x in fitted else f"({x})" for x in parts), "all", "+/-", "R2", "free"]
    ]
    for fit in comparison.best_first:
        sums = (in_column(sse, digits) for sse in (*(fit.parts[x] for x in parts), fit.sse, fit.sse_se))
        rows.append([fit.model, *sums, in_column(fit.r2["all"]), fit.free_parameters])
    if floor:
        rows.append(["noise floor", *(in_column(floor[x], digits) for x in (*parts, "total")), "", "", ""])
    print_table(rows, "<>", keys=1)
    if len(fitted) < len(parts):
        print("Parts in brackets were not fitted.")


def _measured(fit: FitRecord) -> list[str]:
    """The parts in which the people have any value."""
    return [part for part in fit.parts if fit.rmsd.get(part, 0) is not None]


def print_fit(fit: FitRecord) -> None:
    parts = (f"{x} {fit.parts[x]:.4g}{'' if x in fit.weights else ' (not fitted)'}" for x in _measured(fit))
    print(f"{fit.model}: SSE {fit.sse:.4g} +/- {fit.sse_se:.2g}; {', '.join(parts)}")
    if len(fit.starts) > 1:
        agreement = f"{fit.starts_agreeing} of {len(fit.starts)} final starts within noise of the best"
        print(f"{counted(fit.evaluations, 'evaluation')}; {agreement}")
    print()
    rows = (
        (name, f"{x:.4g}", _interval(fit, name), fit.ranges[name].meaning) for name, x in fit.params.items()
    )
    print_table(rows, "<><", "  ")
    for name, others in fit.trades.items():
        if others and not fit.intervals.get(name):
            print(f"  {name} trades with {listed(others)}")


def _interval(fit: FitRecord, name: str) -> str:
    if name not in fit.free:
        return "fixed"
    ends = fit.intervals.get(name)
    return f"90%: {ends[0]:.3g} to {ends[1]:.3g}" if ends else "not determined"
