"""Which files a study names, and their bytes and text."""

import codecs
import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bs4.dammit import EncodingDetector
from natsort import natsorted

from fitkit.data.limits import check_limit
from fitkit.errors import InputError

WESTERN = "windows-1252"  # what Excel saves CSV files in, across Western Europe and the Americas
MOST_LABELS = 8  # that the files' names could give to groups or phases
CROSSED = 1.5  # so that a third of the files that a full crossing would have may be lacking
PLACEHOLDER = re.compile(r"\{(\w+)\}")


def find_files(patterns: Sequence[str], folder: Path) -> dict[Path, dict[str, str]]:
    """The files that the patterns name, each with the parts of its name that stood for `{a_column}`."""
    found: dict[Path, dict[str, str]] = {}
    for pattern in patterns:
        # The part of a path that exists is taken as it is, even if it has brackets or braces in it.
        whole = folder / Path(pattern).expanduser()
        start = next((path for path in (whole, *whole.parents) if path.exists()), whole)
        if start == whole and whole.is_file():
            found[whole] = {}
            continue
        rest = whole.relative_to(start).as_posix()
        wild = re.sub(rf"(?:\*?{PLACEHOLDER.pattern})+", "*", rest)
        # Brackets more often belong to a name, as in "p1 [final].csv", than to a range, as in "p[1-3].csv".
        names = _matching(wild.replace("[", "[[]"), start) or _matching(wild, start)
        if not names:
            raise InputError(f"There is no file {whole}. Paths in a study file start from its own folder.")
        found |= {start / name: _named_parts(rest, Path(name)) for name in names}
    return found


def _matching(pattern: str, folder: Path) -> list[str]:
    names = natsorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    # Excel keeps a lock file named ~$... beside each open workbook.
    return [name for name in names if (folder / name).is_file() and Path(name).name[:2] != "~$"]


def _named_parts(pattern: str, path: Path) -> dict[str, str]:
    names = PLACEHOLDER.findall(pattern)
    if not names:
        return {}
    wild = [
        re.escape(piece).replace(r"\*\*/", ".*?").replace(r"\*", "[^/]*").replace(r"\?", ".")
        for piece in PLACEHOLDER.split(pattern)[::2]
    ]
    # Windows finds sub-1.CSV by the pattern sub-*.csv, so letter case cannot count here either.
    # Of two placeholders with nothing between them, the first takes the letters.
    groups = [
        r"([^/\d]+)" if not piece and i < len(names) else "([^/]+?)" for i, piece in enumerate(wild[1:], 1)
    ]
    form = wild[0] + "".join(group + piece for group, piece in zip(groups, wild[1:], strict=True))
    match = re.fullmatch(form, path.as_posix(), re.IGNORECASE)
    if not match:
        raise InputError(f"{path}: cannot find {{{names[0]}}} in this name from the pattern '{pattern}'.")
    return dict(zip(names, match.groups(), strict=True))


def name_parts(files: Sequence[str]) -> list[tuple[str, ...]]:
    """Each part of the paths, with its text in every file. The marks between the parts count as parts too.

    A word that several files share is parted from the number after it, as in easy12 and hard3.
    """
    split = [re.split(r"([-_/\\. ])", file) for file in files]
    if len(set(map(len, split))) > 1:
        return [tuple(files)]
    parts: list[tuple[str, ...]] = []
    for texts in zip(*split, strict=True):
        pieces = [found.groups() for x in texts if (found := re.fullmatch(r"(\D+)(\d+)", x))]
        is_parted = len(pieces) == len(texts) and is_label([word for word, _ in pieces])
        parts += zip(*pieces, strict=True) if is_parted else [texts]
    return parts


def is_label(texts: Sequence[str]) -> bool:
    """Whether a part of the names is one of a few words, which are not numbered."""
    return 1 < len(set(texts)) <= min(MOST_LABELS, len(texts) / 2) and not re.search(r"\d", "".join(texts))


def are_crossed(files: Sequence[str]) -> bool:
    """Whether the first part that varies comes back with much the same others, as in p1_a, p1_b and p2_a."""
    varying = [x for x in name_parts(files) if len(set(x)) > 1]
    others = set(zip(*(x for x in varying[1:] if x != varying[0]), strict=True))
    return len(others) > 1 and len(set(varying[0])) * len(others) <= CROSSED * len(files)


def read_bytes(path: Path) -> bytes:
    try:
        check_limit("megabytes in a file", path.stat().st_size // 10**6, str(path), "Remove unused columns.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The text without a byte-order mark, and the encoding if it had to be assumed.

    An encoding that the study declares is the only one tried.
    """
    if encoding:
        return _decoded_as(encoding, data, path), ""
    data, marked = EncodingDetector.strip_byte_order_mark(data)
    try:
        return data.decode(marked or "utf-8"), ""
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
    # With some letters in UTF-8 and some not, any one encoding could split a label into two spellings.
    if not marked and data.decode("utf-8", "ignore").isascii():
        with suppress(UnicodeError):
            return data.decode(WESTERN), WESTERN
    raise InputError(
        f"{path}: line {line} is not in the encoding '{marked or 'utf-8'}', and the file does not show which "
        'it is in. Save it as UTF-8, or name its encoding, as in [data] encoding = "windows-1250".'
    )


def _decoded_as(encoding: str, data: bytes, path: Path) -> str:
    try:
        return data.removeprefix(codecs.BOM_UTF8).decode(encoding).removeprefix("\ufeff")
    except LookupError:
        problem = f"there is no encoding '{encoding}'"
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        problem = f"line {line} is not in the encoding '{encoding}'"
    raise InputError(
        f"{path}: {problem}, which the study file names. Name the one that the file was saved in, such as "
        '"utf-8", "windows-1252" (Western Europe) or "windows-1250" (Central Europe).'
    )
