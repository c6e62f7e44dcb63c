"""A page's text and tables for LaTeX. They need only the packages booktabs and longtable."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import unescape

from rich.cells import cell_len

from fitkit.report.tables import MARKS, Cell, Table, plain

NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
NAMED |= {"{": "braceleft", "}": "braceright"}  # BibTeX would count even an escaped brace
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
SYMBOLS = {"−": "-", "±": r"\pm", "×": r"\times", "≤": r"\leq", "≥": r"\geq", "²": "^2"}
SYMBOLS |= {"†": r"^\dagger", "‡": r"^\ddagger"}
SYMBOLS |= {"●": r"\bullet", "◐": r"\odot", "○": r"\circ"}
for letter in GREEK:
    _name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    SYMBOLS[letter] = "\\" + (_name.title() if letter.isupper() else _name)
# LaTeX has no commands for the Greek letters that look like Latin ones.
SYMBOLS |= {x: f"\\mathrm{{{y}}}" for x, y in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX", strict=True)}  # noqa: RUF001
SYMBOLS |= {"ο": "o", "ς": r"\varsigma", "µ": r"\mu"}  # noqa: RUF001
for letter in "άέήίόύώϊϋΐΰΆΈΉΊΌΎΏΪΫ":
    _bare, *_accents = list(unicodedata.normalize("NFD", letter))
    SYMBOLS[letter] = SYMBOLS[_bare]
    for _accent in _accents:
        SYMBOLS[letter] = (r"\acute{%s}" if _accent == "\u0301" else r"\ddot{%s}") % SYMBOLS[letter]
ESCAPES = str.maketrans(
    {x: f"\\{x}" for x in "&%$#_"}
    | {x: f"\\text{y}{{}}" for x, y in NAMED.items()}
    | {x: f"${y}$" for x, y in SYMBOLS.items()}
    | {"\u00a0": "~", "\u00ad": "", "–": "--", "’": "'", "“": "``", "”": "''"}
)
COMMANDS = {"code": "texttt", "i": "emph", "dfn": "emph", "b": "textbf"}

# In points. A table fits the narrowest text of LaTeX's standard classes on A4.
ROOM, SIZE, GAP = 345, 8, 6
LONGEST_WORD = 14  # letters, beyond which a label may be broken
# The widths of Computer Modern's letters at that size, in ems and rounded up. Most capitals are left out.
WIDTHS = {
    0.36: " \u00a0.,:;iljf'’-",
    0.43: "trsI()",
    0.54: "acegoz0123456789–†‡",
    0.6: "bdhnpukvxyq_",
    0.9: "m%−±",
}
EMS = {letter: width for width, letters in WIDTHS.items() for letter in letters}
TYPEWRITER, BOLD = 0.54, 1.17


def escaped(text: str) -> str:
    return text.translate(ESCAPES)


def from_html(html: str, longest_word: int = 2 * LONGEST_WORD) -> str:
    """Emphasis is kept, and a link to a reference puts that work into the bibliography."""
    parts = []
    for tag, text in re.findall(r"(<[^>]*>)|([^<]+)", re.sub(r"[ \t\n]+", " ", html).strip()):
        name = tag.strip("</>").partition(" ")[0]
        if name in COMMANDS:
            parts.append("}" if tag.startswith("</") else f"\\{COMMANDS[name]}{{")
        elif cited := re.search(r'#cited-(\w+)"', tag):
            parts.append(f"\\nocite{{{cited[1]}}}")
        else:
            words = (map(escaped, _pieces(x, longest_word)) for x in unescape(text).split(" "))
            parts.append(" ".join(map(r"\allowbreak{}".join, words)))
    return "".join(parts)


def latex(table: Table) -> str:
    """A table that is too wide comes in several, which all have its first column."""
    columns = list(zip([Cell(x) for x in table.head], *table.cells, strict=True))
    least = [max(_width(y, x) for x in own for y in _words(x)) for own in columns]
    most = [max(_width(plain(y), x) for x in own for y in (x.marked, x.note)) for own in columns]
    pieces = [[0]]
    for i in range(1, len(columns)):
        if pieces[-1][1:] and sum(least[x] + GAP for x in (*pieces[-1], i)) > ROOM:
            pieces.append([0])
        pieces[-1].append(i)

    lines = [r"% Needs \usepackage{booktabs, longtable}", r"\par\begingroup"]
    lines.append(rf"\fontsize{{{SIZE}}}{{{SIZE + 2}}}\selectfont\setlength{{\tabcolsep}}{{{GAP // 2}pt}}")
    for piece in pieces:
        widths = _shared_out([least[i] for i in piece], [most[i] for i in piece])
        lines += _longtable(table, dict(zip(piece, widths, strict=True)), continued=piece is not pieces[0])
    if table.note:
        lines.append(rf"{{\raggedright\noindent\emph{{Note.}} {from_html(table.note)}\par\medskip}}")
    return "\n".join([*lines, r"\endgroup", ""])


def _longtable(table: Table, widths: dict[int, int], continued: bool) -> Iterator[str]:
    sides = {i: "l" if table.words[i] else "r" for i in widths}

    def row(cells: Sequence[Cell], place: str = "t") -> str:
        return " & ".join(_cell(cells[i], widths[i], sides[i], place) for i in widths) + r" \\"

    head = [r"\toprule", row([Cell(x) for x in table.head], "b"), r"\midrule"]
    yield r"\addtocounter{table}{-1}" * continued + rf"\begin{{longtable}}{{{''.join(sides.values())}}}"
    yield rf"\caption{{{from_html(table.title, LONGEST_WORD)}{' (continued)' * continued}}} \\"
    yield from (*head, r"\endfirsthead", *head, r"\endhead")
    for own in table.rows:
        if isinstance(own, str):
            title = _cell(Cell(f"<i>{own}</i>"), max(sum(widths.values()), ROOM // 2), "l", "t")
            yield rf"\addlinespace\multicolumn{{{len(widths)}}}{{l}}{{{title}}} \\*"
        else:
            yield row(own) + r" \addlinespace[2pt]"
    yield from (r"\bottomrule", r"\end{longtable}")


def _cell(cell: Cell, width: int, side: str, place: str) -> str:
    text = from_html(cell.marked, LONGEST_WORD)
    text = rf"\textbf{{{text}}}" if cell.kind in ("lead", *MARKS) else text
    if cell.note or _width(plain(cell.marked), cell) > width:
        note = rf"\par {from_html(cell.note, LONGEST_WORD)}" if cell.note else ""
        ragged = "right" if side == "l" else "left"
        return rf"\parbox[{place}]{{{width}pt}}{{\ragged{ragged}\strut {text}{note}\strut}}"
    # The braces keep a label that starts with [ or * from being read as part of the line break before it.
    return f"{{{text}}}" if text.startswith(("[", "*")) else text


def _shared_out(least: Sequence[int], most: Sequence[int]) -> list[int]:
    """The widest columns give way first."""
    for limit in range(ROOM, 0, -1):
        widths = [max(low, min(high, limit)) for low, high in zip(least, most, strict=True)]
        if sum(widths) + GAP * len(widths) <= ROOM:
            break
    return widths


def _words(cell: Cell) -> list[str]:
    words = f"{plain(cell.marked)} {plain(cell.note)}".split(" ")
    return [piece for word in words for piece in _pieces(word, LONGEST_WORD)]


def _pieces(word: str, longest: int) -> list[str]:
    """A long label breaks after its punctuation, or else wherever it must."""
    if cell_len(word) <= longest:
        return [word]
    return re.findall(rf"[^_\-,=/\u00a0]{{1,{longest}}}[_\-,=/\u00a0]?|.", word)


def _width(text: str, cell: Cell) -> int:
    """At least that of some of a cell's text."""
    least = TYPEWRITER if "<code>" in cell.text + cell.note else 0
    ems = sum(max(EMS.get(x, 1.1 if x in "MW" or not x.isascii() else 0.86), least) for x in text)
    return round(SIZE * ems * (BOLD if cell.kind in ("lead", *MARKS) else 1)) + 2
