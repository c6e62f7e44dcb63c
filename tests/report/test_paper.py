"""What goes into a paper is what was on the page. `.ci/run` installs the LaTeX that these tests need."""

import base64
import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import fitkit
from fitkit.data.catalogue import FIGURES
from fitkit.models.registry import MODELS
from fitkit.report.latex import from_html, latex
from fitkit.report.references import WORKS, Reference
from fitkit.report.tables import Table, cell_of
from tests.report import runs

PREAMBLE = r"\documentclass[a4paper]{article}\usepackage{booktabs, longtable}"


def compiled(body, bibliography=""):
    """The PDF's text. pdfLaTeX has no Japanese, so each such letter is a box of its width."""
    if not all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))):
        pytest.skip("needs pdflatex, bibtex and pdftotext")
    wide = "".join(
        rf"\DeclareUnicodeCharacter{{{ord(x):X}}}{{\rule{{1em}}{{1ex}}}}" for x in {*body} if x > "\u3000"
    )
    ending = r"\bibliographystyle{apalike}\bibliography{works}" * bool(bibliography)
    Path("paper.tex").write_text(
        f"{PREAMBLE}{wide}\\begin{{document}}\n{body}\n{ending}\\end{{document}}", "utf-8"
    )
    Path("works.bib").write_text(bibliography, "utf-8")
    for program in ("pdflatex", *["bibtex"] * bool(bibliography), "pdflatex"):
        flags = ["-interaction=nonstopmode"] * (program == "pdflatex")
        ran = subprocess.run([program, *flags, "paper"], capture_output=True, text=True, errors="replace")
        assert ran.returncode == 0 and "Warning--" not in ran.stdout, ran.stdout[-2000:]
    return ran.stdout, subprocess.check_output(["pdftotext", "-raw", "paper.pdf", "-"], encoding="utf-8")


def saved(element, kind):
    link = element.select_one(f"a[download$='.{kind}']")
    return base64.b64decode(link["href"].partition(",")[2]).decode("utf-8-sig")


def letters(text):
    return re.sub(r"[\s()]", "", text).replace("−", "-").removeprefix("'")


@pytest.mark.long
@pytest.mark.parametrize("kind", runs.PAGES)
def test_every_table_is_the_same_in_csv_and_latex_and_fits_a4(kind, without_figures):
    page = BeautifulSoup(getattr(runs, kind)().save("run").read_bytes(), "html.parser")
    tables = page.select(".table")
    log, printed = compiled("\n".join(saved(x, "tex") for x in tables))
    assert tables and "Overfull" not in log
    for table in tables:
        shown = [[letters(x.text) for x in row.select("th, td")] for row in table.select("tr:not(.fits)")]
        rows = list(csv.reader(saved(table, "csv").splitlines()))
        assert [list(map(letters, x[: len(y)])) for x, y in zip(rows, shown, strict=False)] == shown
        assert len(rows) - len(shown) in (0, 1)  # for its note
        cells = " ".join(x.text for x in table.select("tr:not(.fits) > td"))
        assert {*re.findall(r"\d*\.\d+", cells)} <= {*re.findall(r"\d*\.\d+", printed)}
        assert saved(table, "tex").count("dagger") == sum(cells.count(x) + (x in cells) for x in "†‡")
        assert any(saved(table, "tex") in x.read_text("utf-8") for x in Path("run/tables").glob("*.tex"))
    _, printed = compiled(page.select_one("#latex").text, page.select_one("#bibtex").text)
    assert "The fitkit developers (2026)" in printed
    assert {*re.findall(r"\d*\.\d+", page.select_one("#results").text)} <= {*re.findall(r"\d*\.\d+", printed)}


def test_a_wide_table_with_awkward_text_comes_in_pieces_that_fit():
    table = Table(
        "wide", "Wide", "Missed", [True] * 13, ["Model", *["Wholehearted MMM"] * 12], [True] + [False] * 12
    )
    table.group(runs.LONG * 2)
    table.row("[a]_b & 5% $x^2$ {λ} \\ Αόςΐ", *[cell_of("−1,234.56", "±\u00a00.01", "miss")] * 12)
    table.row("W" * 60, *["m" * 30] * 12)
    log, printed = compiled(latex(table))
    assert "Overfull" not in log and printed.count("1,234.56") == 12 and "(continued)" in printed


def test_every_reference_passes_bibtex():
    texts = [*WORKS.values(), *(x.title.reference for x in MODELS.values()), "Our lab's 50% sample"]
    texts += [fitkit.load(x).study.credit for x in FIGURES]
    works = {x.key: x for x in (*map(Reference.read, texts), Reference.of_fitkit("1.0"))}
    _, printed = compiled(r"\nocite{*}", "\n".join(x.bibtex for x in works.values()))
    assert "tkit-learning" in printed and "Psychological Review" in printed


def test_text_keeps_its_emphasis_and_cites_its_works():
    html = '<i>R</i>² = −.5 &amp; 90% (<a href="#cited-holm1979simple">Holm, 1979</a>) <code>a_b</code>'
    assert (
        from_html(html) == r"\emph{R}$^2$ = $-$.5 \& 90\% (\nocite{holm1979simple}Holm, 1979) \texttt{a\_b}"
    )
