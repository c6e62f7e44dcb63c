"""Settings that a study file gives, but that have no effect on its kind of data."""

from collections.abc import Iterator

from fitkit.data.dataset import Dataset
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.study import BY_ITEM, Study
from fitkit.data.tables.table import Table

SECTIONS = "data", "columns", "stimuli", "responses", "viewing", "design", "pooled", "sample", "effect"
# For each kind of data, the sections that it has no use for, and the keys as "section.key".
NOT_FOR = {
    "trials": "design sample columns.n_trials columns.n_correct columns.error columns.accuracy columns.n",
    "counts": "responses sample design.blocks data.test data.unscored columns.dim columns.trial "
    "columns.correct columns.feedback columns.error columns.accuracy columns.n",
    "curves": "responses data.test data.unscored data.order data.ids_restart columns.dim columns.session "
    "columns.correct columns.feedback",
    "design": "effect responses sample.individuals sample.backward sample.sampling data.sheet data.header "
    "data.unscored data.order data.keep data.drop data.merge data.test data.missing data.fill data.combine "
    "data.wide data.ids_restart data.participant_table data.trial_table columns viewing.files viewing.areas "
    "viewing.by viewing.blanks",
}
KINDS = {
    "trials": "the data are single trials",
    "counts": "the data are counts for each block",
    "curves": "the data are group figures",
    "design": "there is a design, but no [data] files",
}
NEED_FIXATIONS = "sheet", "encoding", "decimal", "header", "keep", "drop", "columns", "ignore", "offsets"


def unused_settings(data: Dataset, table: Table | None, kind: str) -> Iterator[str | FailedCheck]:
    """One warning for each reason, and a failed check if rows marked as tests would count as training."""
    if kind in ("counts", "curves") and data.study.data.test and not data.by_item:
        yield FailedCheck(
            "tests-in-summaries",
            f"The rows that [data] test marks would count as training, because {KINDS[kind]}. Leave them out "
            "with [data] drop instead.",
        )
    by_reason: dict[str, list[str]] = {}
    for section in SECTIONS:
        settings = getattr(data.study, section)
        if settings is None:
            continue
        for key, value in settings.model_dump(exclude_defaults=True).items():
            reason = _why_unused(section, key, data, table, kind) if value != "" else None
            if reason:
                by_reason.setdefault(reason, []).append(f"[{section}] {key}")
    for reason, keys in by_reason.items():
        verb, pronoun = ("has", "it") if len(keys) == 1 else ("have", "them")
        yield f"{', '.join(keys)} {verb} no effect, because {reason}. Remove {pronoun} from the study file."


def _why_unused(section: str, key: str, data: Dataset, table: Table | None, kind: str) -> str | None:
    study, name = data.study, f"{section}.{key}"
    if section == "columns" and key in study.columns.numbered:
        name = "columns.dim"
    if name == "columns.condition":  # a design file may use this header too
        return None
    if name in ("columns.trial", "columns.correct") and data.labels is not None:  # as for accuracy alone
        return None
    if {section, name} & set(NOT_FOR[kind].split()):
        return KINDS[kind]
    if not data.by_item and (section == "pooled" or (section == "columns" and key in BY_ITEM)):
        return "there are no figures by stimulus"
    if name == "columns.trial" and kind == "curves" and not data.by_item:
        return "the data are mean curves"
    if section == "stimuli" and kind != "trials" and study.design and study.design.name:
        return f"the design '{study.design.name}' has its own stimuli"
    if section == "viewing" and key in NEED_FIXATIONS and not study.viewing.files:
        return "[viewing] names no files of fixations"
    if name == "viewing.blanks" and (study.viewing.files or kind == "curves"):
        return "it is only for columns of single people's viewing times"
    if name == "viewing.precision" and data.has_people and not data.has_viewing:
        return "there are no viewing times"
    if name == "data.participant_id" and not study.data.participant_table:
        return "[data] names no participant_table"
    if name == "responses.by" and not study.responses.keys:
        return "[responses] has no keys"
    return _lacks_a_column(name, study, table) if table and kind == "trials" else None


def _lacks_a_column(name: str, study: Study, table: Table) -> str | None:
    def has(role: str) -> bool:
        return table.role(role, study.columns) is not None

    if name == "columns.session" and not (has("block") or has("trial") or study.data.combine):
        return "there are no block or trial numbers to put in order"
    if name == "responses.wrong" and not has("response"):
        return "there is no column of responses"
    return None
