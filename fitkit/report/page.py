"""The frame of every page. It numbers the figures and tables, and gathers the contents and the references.

A new page is a `Report` of `output.py`, and a template that extends `base.html`, which lists the blocks to
fill. Every macro of `macros.html` is at hand in it, and so is the `page`.
"""

import base64
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from fitkit.errors import counted, in_words, listed
from fitkit.measures.parts import PARTS
from fitkit.report.figure_files import Image
from fitkit.report.latex import from_html, latex
from fitkit.report.names import Name, Names, keyed
from fitkit.report.opening import Opening
from fitkit.report.references import WORKS, Reference
from fitkit.report.tables import Table, cell_of
from fitkit.report.wording import estimate, number, percent, sentence
from fitkit.style import colour


@dataclass
class Page:
    images: Mapping[str, Image]
    names: Mapping[str, Name]  # by each model's label, in the order of their colours
    sections: dict[str, str] = field(default_factory=dict)
    references: dict[str, Reference] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)

    def number(self, kind: str) -> str:
        self.counts[kind] = self.counts.get(kind, 0) + 1
        return f"{kind} {self.counts[kind]}"

    def add_section(self, name: str, title: str) -> str:
        self.sections[name] = title
        return name

    def colour(self, model: str) -> str:
        return colour(list(self.names).index(model))

    def cite(self, *works: str | Reference) -> Markup:
        """Links to some references, each a key of `WORKS` or a `Reference`, which the page then lists."""
        links = []
        for work in works:
            reference = Reference.read(WORKS[work]) if isinstance(work, str) else work
            reference = self.references.setdefault(reference.key, reference)
            links.append(Markup('<a href="#cited-{}">{}</a>').format(reference.key, reference.in_text))
        return Markup("; ").join(links)

    @property
    def cited(self) -> list[Reference]:
        return sorted(self.references.values(), key=lambda x: (x.authors or ((x.key.title(), ""),), x.year))

    def add_table(
        self, name: str, title: str, columns: Sequence[object], text: Sequence[int], marked: str
    ) -> Table:
        """A column of None is left out, and the first and those in `text` hold words."""
        kept = {i: str(escape(x)) for i, x in enumerate(columns) if x is not None}
        self.tables.append(
            Table(
                name,
                str(escape(title)),
                legend=str(escape(marked)),
                kept=[x is not None for x in columns],
                head=list(kept.values()),
                words=[not i or i in text for i in kept],
            )
        )
        return self.tables[-1]

    def row(self, *cells: object) -> Markup:
        return self.tables[-1].row(*cells)

    def group(self, title: object) -> Markup:
        return self.tables[-1].group(title)

    def explain(self, html: str) -> None:
        self.tables[-1].explanation = str(html)

    @property
    def bibtex(self) -> str:
        return "\n\n".join(reference.bibtex for reference in self.cited) + "\n"


def embedded(content: str | bytes) -> str:
    """The address of a file that the page itself holds."""
    content = content.encode() if isinstance(content, str) else content
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


def with_flags(text: str) -> Markup:
    """Text in which the command's flags are set as code."""
    return Markup(re.sub(r"(?<![\w-])(--[a-z][a-z-]+|-n\b)", r"<code>\1</code>", str(escape(text))))


class _InMemory(jinja2.BytecodeCache):
    """Compiling the templates takes longer than filling them, so a process does it once."""

    def __init__(self) -> None:
        self.code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self.code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.code[bucket.key] = bucket.bytecode_to_string()


COMPILED = _InMemory()


def render_page(
    template: Path, opening: Opening, images: Mapping[str, Image], names: Names, facts: Mapping[str, Any]
) -> tuple[str, Page]:
    """The HTML, and what the page gathered. The frame needs the facts `version`, `command` and `notes`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).with_name("templates")]),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        bytecode_cache=COMPILED,
    )
    wording = number, estimate, percent, sentence, with_flags, in_words, listed, counted
    templates.filters |= {x.__name__: x for x in (*wording, embedded, latex, from_html)}
    templates.filters["rows"] = lambda table: table.to_dict("records")
    templates.tests["has"] = operator.contains
    page, software = Page(images, names), Reference.of_fitkit(facts["version"])
    page.references[software.key] = software
    templates.globals |= {
        "page": page,
        "opening": opening,
        "row": page.row,
        "group": page.group,
        "cell": cell_of,
        "model": lambda label: keyed(label, names),
        "cite": page.cite,
    }
    templates.globals |= {"images": images, "names": names, "reference": Reference.read}
    templates.filters |= {"part_name": lambda part: PARTS[part].title, "titled": lambda x: names[x].title}
    macros = vars(templates.get_template("macros.html").module)
    macros = {name: macro for name, macro in macros.items() if not name.startswith("_")}
    templates.globals |= macros
    facts = {name: x for name, x in facts.items() if name not in macros}  # such as a record's `table`
    bibtex = template.with_suffix(".bib").name
    html = templates.get_template(template.name).render(bibtex=bibtex, **facts)
    return html, page
