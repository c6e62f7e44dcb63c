"""The works that pages cite, as text and as BibTeX. A detail that could not be checked is left out."""

import re
import unicodedata
from dataclasses import dataclass

from fitkit.models.registry import MODELS
from fitkit.report.latex import escaped

YEAR = "2026"  # of fitkit's latest release
# The sources of fitkit's methods. Each model gives its own.
WORKS = {
    "ashby1988": "Ashby, F. G., & Gott, R. E. (1988). Decision rules in the perception and categorization of "
    "multidimensional stimuli. Journal of Experimental Psychology: Learning, Memory, and Cognition, 14(1), "
    "33-53.",
    "bell2002": "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology, 28(2), 169-181.",
    "edmunds2018": "Edmunds, C. E. R., Milton, F., & Wills, A. J. (2018). Due process in dual process: "
    "Model-recovery simulations of decision-bound strategy analysis in category learning. Cognitive "
    "Science, 42, 833-860.",
    "efron2004": "Efron, B. (2004). The estimation of prediction error: Covariance penalties and "
    "cross-validation. Journal of the American Statistical Association, 99(467), 619-632.",
    "hemerik2020": "Hemerik, J., Goeman, J. J., & Finos, L. (2020). Robust testing in generalized linear "
    "models by sign flipping score contributions. Journal of the Royal Statistical Society: Series B, "
    "82(3), 841-864.",
    "holm1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian"
    " Journal of Statistics, 6(2), 65-70.",
    "rigoux2014": "Rigoux, L., Stephan, K. E., Friston, K. J., & Daunizeau, J. (2014). Bayesian model "
    "selection for group studies - Revisited. NeuroImage, 84, 971-985.",
    "stephan2009": "Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., & Friston, K. J. (2009). "
    "Bayesian model selection for group studies. NeuroImage, 46(4), 1004-1017.",
    "venzon1988": "Venzon, D. J., & Moolgavkar, S. H. (1988). A method for computing "
    "profile-likelihood-based confidence intervals. Journal of the Royal Statistical Society: Series C, "
    "37(1), 87-94.",
    "wilson1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association, 22(158), 209-212.",
}
AUTHOR = r"([^\W\d][^,&.()]*), ((?:[^\W\d]\.[ -]?)*[^\W\d]\.)"
OPENING = r"(?P<authors>[^()]+\.) \((?P<year>\d{4}|n\.d\.)\)\. "
ARTICLE = (
    r"(?P<title>.+?[.?!]) (?P<journal>[^.?!]+)"
    r"(?:, (?P<volume>\d+)(?:\((?P<number>\d+)\))?, (?P<pages>\d+[-–]\d+)\.?|(?<!\d)\.(?= https://doi))"
)
TITLE_ALONE = r"(?P<title>[^.?!]+[.?!])(?= https://doi|$)"
DOI = r"(?: https://doi\.org/(?P<doi>\S*[^\s.]))?"


@dataclass(frozen=True)
class Reference:
    """One that is not in APA's form for an article has only its `note`, which is kept as it was given."""

    authors: tuple[tuple[str, str], ...] = ()  # each surname and initials
    year: str = ""
    title: str = ""
    journal: str = ""
    volume: str = ""
    number: str = ""
    pages: str = ""
    doi: str = ""
    note: str = ""

    @classmethod
    def read(cls, text: str) -> "Reference":
        """The reference with which a text begins."""
        text = " ".join(text.split())
        found = re.match(OPENING + ARTICLE + DOI, text) or re.match(OPENING + TITLE_ALONE + DOI, text)
        if not found or re.sub(AUTHOR, "", found["authors"]).strip(", &"):
            return cls(note=text)
        authors = tuple((x.removeprefix("and "), y) for x, y in re.findall(AUTHOR, found["authors"]))
        fields = {name: x or "" for name, x in found.groupdict().items() if name != "authors"}
        return cls(authors, **fields | {"pages": fields.get("pages", "").replace("-", "–")})

    @classmethod
    def of_fitkit(cls, version: str) -> "Reference":
        return cls(
            (("The fitkit developers", ""),),
            YEAR,
            "fitkit: Fit and compare models of category learning",
            note=f"Computer software: the Python package fitkit-learning, version {version}",
        )

    @property
    def key(self) -> str:
        """For BibTeX. A work has the same one wherever it was read from."""
        if self.title.startswith("fitkit:"):
            return "fitkit"
        words = re.findall(r"\w+", self.title or self.note)
        first = [x for x in words if len(x) > 3][:1] if self.title else words[:6]
        parts = [
            *(x for x, _ in self.authors[:1]),
            self.year * self.year.isdigit(),
            *first,
        ]
        return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", "".join(parts)).lower()) or "source"

    @property
    def names(self) -> str:
        *rest, last = (", ".join(filter(None, author)) for author in self.authors)
        return f"{', '.join(rest)}, & {last}" if rest else last

    @property
    def in_text(self) -> str:
        if not self.authors:
            return self.note.removesuffix(".")
        first, *rest = (surname for surname, _ in self.authors)
        if len(rest) < 2:
            return f"{' & '.join([first, *rest])}, {self.year}"
        # Works of one year with the same first author are told apart by the second.
        known = {model.title.reference for model in MODELS.values() if model.title}
        if sum(x.startswith(f"{first},") and f"({self.year})" in x for x in known) > 1:
            return f"{first}, {rest[0]}, {'et al.' if len(rest) > 2 else f'& {rest[1]}'}, {self.year}"
        return f"{first} et al., {self.year}"

    @property
    def bibtex(self) -> str:
        fields = {
            "author": " and ".join(map(", ".join, self.authors)),
            "title": self.title.removesuffix("."),
            "journal": self.journal,
            "year": self.year or "n.d.",
            "volume": self.volume,
            "number": self.number,
            "pages": self.pages.replace("–", "--"),
            "note": self.note,
        }
        fields = {name: escaped(x) for name, x in fields.items()} | {"doi": self.doi}
        # A style sorts by `key` where there is no author, and braces keep a group's name whole.
        fields["key"] = "" if self.authors else self.key
        fields["author"] = re.sub(r"^([^,]+), $", r"{\1}", fields["author"])
        # Braces keep a style from lowering the capitals of names.
        fields["title"] = re.sub(r"\b[A-Z]{2,}\b|(?<=[^:] )[A-Z]\w+|^fitkit", r"{\g<0>}", fields["title"])
        lines = "".join(f",\n  {name} = {{{x}}}" for name, x in fields.items() if x)
        return f"@{'article' if self.journal else 'misc'}{{{self.key}{lines}\n}}"
