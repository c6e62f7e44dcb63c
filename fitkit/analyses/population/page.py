"""The report of fitted populations."""

from pathlib import Path

from fitkit.analyses.population.figures import FIGURES, MOST_PANELS
from fitkit.analyses.population.record import TABLES, PopulationRecord
from fitkit.analyses.population.words import Finding, _of_effect, _of_ranking, _worries, names_in
from fitkit.fitting.verdict import ALPHA
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import write_page
from fitkit.report.wording import Opening, p_value, probability


def write_report(record: PopulationRecord, path: Path, jobs: int | None) -> None:
    names = names_in(record)
    finding = Finding(record, lambda label: names[label].full)
    write_tables(record.tables, path.parent, [f"population_{name}" for name in TABLES])
    effects, alone = list(finding.of_effects()), len(names) == 1
    answer = [finding.of_models()] * (not (effects and alone)) + effects[:1]
    write_page(
        path,
        Opening(
            " ".join(answer),
            [" ".join(x) for x in (effects[1:], _of_effect(finding), _of_ranking(finding)) if x],
            list(_worries(finding)),
        ),
        write_figures(FIGURES, record, path.parent, "population_", jobs),
        names,
        **dict(record),
        finding=finding,
        short=Finding(record, lambda label: names[label].short),
        p_value=p_value,
        probability=probability,
        alpha=ALPHA,
        most_panels=MOST_PANELS,
    )
