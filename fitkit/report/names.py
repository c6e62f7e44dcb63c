"""What pages call the models and the people. It is looked up when a page is drawn, so old runs get it too."""

import re
from typing import NamedTuple

from fitkit.fitting.about import AboutData, AboutModel
from fitkit.models.registry import BUILT_IN, MODELS
from fitkit.report.references import WORKS, Reference


class Name(NamedTuple):
    full: str  # as within a sentence
    short: str
    works: tuple[str, ...] = ()  # keys of `WORKS`, or a user's own citation
    basis: str = ""  # how the model stands to those works, if it is not simply theirs
    summary: str = ""
    built_in: bool = True

    @property
    def title(self) -> str:
        """As a label."""
        bare = self.full.removeprefix("the ")
        return bare[0].upper() + bare[1:] if self.built_in else self.full

    @property
    def opening(self) -> str:
        """As at the start of a sentence."""
        return self.full[0].upper() + self.full[1:] if self.built_in else self.full

    @property
    def references(self) -> list[Reference]:
        return [Reference.read(WORKS[x] if self.built_in else x) for x in self.works]


NAMES = {
    "alcove": Name("standard ALCOVE", "ALCOVE", ("kruschke1992",)),
    "alcove-1994": Name("ALCOVE with a ratio choice rule", "ALCOVE-1994", ("nosofsky1994",)),
    "alcove-rlr": Name("ALCOVE with a random learning rate", "ALCOVE-RLR", ("matsuka",)),
    "alcove-ria": Name(
        "ALCOVE with random initial attention", "ALCOVE-RIA", ("kruschke1992",), "fitkit’s own variant of"
    ),
    "alcove-sal": Name("ALCOVE with stochastic attention learning", "ALCOVE-SAL", ("matsuka",)),
    "alcove-csl": Name("ALCOVE with completely stochastic learning", "ALCOVE-CSL", ("matsuka",)),
    "classit": Name("CLASSIT with attention", "CLASSIT", ("gennari1991",), "fitkit’s own adaptation of"),
    "sustain": Name("SUSTAIN", "SUSTAIN", ("love2004",)),
    "rashnl": Name("RASHNL", "RASHNL", ("kruschke1999",)),
    "rulex": Name("the rule-plus-exception model", "RULEX", ("nosofsky1994rulex",)),
    "gecle": Name("GECLE", "GECLE", ("matsuka",), "fitkit’s reconstruction from"),
    "gecle-csl": Name(
        "GECLE with completely stochastic learning", "GECLE-CSL", ("matsuka",), "fitkit’s reconstruction from"
    ),
    "gcm": Name("the generalized context model", "GCM", ("nosofsky1986",)),
    "exit": Name("EXIT", "EXIT", ("kruschke2001",)),
    "rational": Name("the rational model of categorization", "RMC", ("anderson1991",)),
    "diva": Name("the divergent autoencoder", "DIVA", ("kurtz2007",)),
    "prototype": Name("the prototype model", "the prototype model", ("johansen2002",), "after"),
    "delta": Name("the delta-rule network", "the delta-rule network", ("gluck1988",)),
}
GUESSING = Name(
    "guessing", "guessing", summary="A baseline that chooses at random, and looks at everything alike"
)


def name_of(label: str, about: AboutModel) -> Name:
    """A user's model keeps its own name and citation, even if it is named like a built-in one."""
    base, _, choices = label.removeprefix(BUILT_IN).removesuffix("]").partition("[")
    built_in = about.built_in
    if built_in is None:  # an older run did not record it
        built_in = base in MODELS and about.citation == MODELS[base].citation
    if not built_in or base not in NAMES:
        return Name(label, label, (about.citation,) * bool(about.citation), "", about.summary, built_in=False)
    name, chosen = NAMES[base], f" [{choices}]" * bool(choices)
    summary = about.summary or (MODELS[base].summary if base in MODELS else "")
    return name._replace(full=name.full + chosen, short=name.short + chosen, summary=summary)


def named_in(command: str | None, label: str) -> bool:
    """Whether a command asked for a model by a built-in name, and not from a file."""
    asked = re.search(r"--models ['\"]?(.*?)['\"]?(?: -|$)", command or "")
    return bool(asked and label.partition("[")[0] in re.sub(r"\[.*?\]", "", asked[1]).lower().split(","))


def people_of(data: AboutData) -> str:
    return "simulated participants" if data.simulated else "people"
