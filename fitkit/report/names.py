"""What reports call the models and the people."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from markupsafe import Markup

from fitkit.errors import some
from fitkit.fitting.about import AboutData, AboutModel
from fitkit.models.registry import BUILT_IN, MODELS
from fitkit.report.references import Reference


class Name(NamedTuple):
    full: str  # as within a sentence
    short: str
    works: tuple[str, ...] = ()  # the references to cite
    basis: str = ""  # how the model stands to those works, if it is not simply theirs
    summary: str = ""
    built_in: bool = True
    mechanism: str = ""  # the randomness by which its learners differ, if that has a name

    @property
    def title(self) -> str:
        """As a label."""
        bare = self.full.removeprefix("the ")
        return bare[0].upper() + bare[1:] if self.built_in else self.full

    @property
    def in_key(self) -> str:
        """The short name, by which a finding calls it, and what that stands for."""
        if self.full.endswith(self.short):
            return self.title
        return f"{self.short}: {self.full.rpartition(' with ')[2]}"

    @property
    def opening(self) -> str:
        """As at the start of a sentence."""
        return self.full[0].upper() + self.full[1:] if self.built_in else self.full

    @property
    def references(self) -> list[Reference]:
        return [Reference.read(x) for x in self.works]


def people_of(data: AboutData) -> str:
    return "simulated participants" if data.simulated else "people"


Names = Mapping[str, Name]  # by each model's label, the best first


def name_of(label: str, about: AboutModel) -> Name:
    """A user's model keeps its own name and citation, even if it is named like a built-in one."""
    base, _, choices = label.removeprefix(BUILT_IN).removesuffix("]").partition("[")
    title = MODELS[base].title if about.built_in and base in MODELS else None
    if not title:
        works = (about.citation,) if about.citation else ()
        return Name(label, label, works, summary=about.summary, built_in=False)
    chosen = f" [{choices}]" if choices else ""
    full, short = title.full + chosen, title.short + chosen
    return Name(full, short, (title.reference,), title.basis, about.summary, mechanism=title.mechanism)


def names_of(about: Mapping[str, AboutModel]) -> Names:
    return {label: name_of(label, own) for label, own in about.items()}


def labels_of(labels: Iterable[str]) -> Names:
    """The terminal calls each model by its label, as the user typed it and as its tables show it."""
    return {label: Name(label, label, built_in=False) for label in labels}


def short_list(labels: Iterable[str], names: Names) -> str:
    """In the order of the alphabet, which luck cannot change."""
    return some([names[label].short for label in sorted(labels)])


def keyed(label: str, names: Names) -> Markup:
    """A model's title, after a dot of its colour in the page's figures."""
    dot = Markup('<span class="key" style="background: var(--model-{})"></span>').format(
        list(names).index(label)
    )
    return dot + names[label].title
