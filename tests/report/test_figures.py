import io
import logging
import shutil
import subprocess
import warnings
from itertools import combinations

import matplotlib.figure
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from matplotlib.transforms import Bbox

import fitkit
from fitkit import style
from tests.examples import LINK, toy
from tests.report import runs


def cut_texts(figure):
    """Those that do not lie whole within one of the pieces into which a narrow page cuts the figure."""
    figure.set_dpi(72)
    renderer, layout = FigureCanvasAgg(figure).get_renderer(), figure.pieces
    boxes = [Bbox.from_bounds(x, layout.height - y - h, w, h).padded(1) for _, x, y, w, h in layout.pieces]
    shared = {layout.across, layout.up}
    with style.styled(), pytest.MonkeyPatch.context() as patch:
        drawn = []
        patch.setattr(Text, "draw", lambda text, _: drawn.append(text) if text.get_visible() else None)
        figure.draw(renderer)
        places = [
            (x.get_text(), x.get_window_extent(renderer)) for x in drawn if x.get_text() not in {"", *shared}
        ]
    assert places
    return [
        text for text, at in places if not any(x.contains(*at.min) and x.contains(*at.max) for x in boxes)
    ]


@pytest.mark.parametrize("kind", ["comparison", "subjects", "recovery"])
@pytest.mark.long
def test_every_figure_has_its_numbers_and_keeps_long_labels_whole(kind):
    result = getattr(runs, kind)()
    record, figures = result._record, result._report().figures
    drawn = {name: figure for name in figures if (figure := style.drawn(figures[name], record))}
    assert len(drawn) >= 3 and all(len(figure.numbers) for figure in drawn.values())
    assert {name: cut for name, x in drawn.items() if x.pieces and (cut := cut_texts(x))} == {}


def test_error_bars_are_two_standard_errors_of_the_mean(trials):
    fit = fitkit.fit(toy(), trials, set={"rate": 0.3} | LINK, alike=True, learners=1, jobs=1)
    errors = (trials["response"] != trials["category"]).groupby(
        [trials[x] for x in ("condition", "block", "subject")]
    )
    expected = errors.mean().groupby(["condition", "block"]).agg(["mean", "sem"])
    figure = fit.plot("learning")
    assert figure.numbers["se"].tolist() == pytest.approx(expected["sem"].tolist(), rel=0.1, abs=1e-6)
    tops = figure.axes[0].lines[0].get_ydata()[1::3]
    assert tops == pytest.approx((expected["mean"] + 2 * expected["sem"])["easy"].to_numpy(), rel=0.1)


def test_no_two_models_in_a_figure_differ_by_colour_alone():
    for a, b in combinations(range(style.MOST_MODELS), 2):
        assert style.line(a)["linestyle"] != style.line(b)["linestyle"]
        assert style.mark(a)["marker"] != style.mark(b)["marker"] != style.PEOPLE["marker"]


def titled(text):
    def figure(_):
        (result := style.Figure(figsize=(2, 1))).suptitle(text)
        return result

    return style.drawn(figure, None)


def test_text_stays_text_in_pdf_and_svg():
    figure = titled("Proportion")
    assert b">Proportion</text>" in style.rendered(figure, "svg")
    assert b"/CIDFontType2" in style.rendered(figure, "pdf")  # an embedded TrueType font


def test_chinese_and_japanese_are_drawn_with_their_own_letters():
    fonts = shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=ja"])
    if not fonts:
        pytest.skip("needs a font for Japanese")
    for kind in style.FILE_KINDS:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Glyph .* missing")  # as matplotlib says of each box
            matplotlib.figure.Figure.savefig(titled("難しい颜色"), io.BytesIO(), format=kind)


def test_a_letter_that_no_font_has_is_warned_of_once(caplog):
    style._warn_of_boxes.cache_clear()
    with caplog.at_level(logging.WARNING):
        titled("\U0010fff0\U0010fff1")
    assert caplog.text.count("No font on this computer") == 1


def test_labels_that_are_cut_keep_their_ends():
    one, other = (style.short(f"{runs.LONG}_{i}", 20) for i in (1, 2))
    assert one != other and max(map(len, one.splitlines())) <= 20
    assert style.short("難" * 8, 10) == "難難難難難\n難難難"
