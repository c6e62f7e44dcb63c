"""A file as people save it gives the same result as a clean one."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fitkit
from tests.examples import made_up_trials, measures

CLEAN = made_up_trials(people=2, blocks=2).replace({"easy": "légère"})
CLEAN.loc[3, "response"] = None
CLEAN.loc[7, ["view_dim1", "view_dim2", "view_dim3"]] = None
DIGEST = fitkit.load(CLEAN).digest
SEEDED = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)


@SEEDED
@given(
    marks=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (",", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    missing=st.sampled_from(["", "NA", "NaN", "."]),
    header=st.sampled_from([str, str.upper, str.title, " {} ".format, lambda x: x.replace("_", " ")]),
    title=st.sampled_from(["", "Experiment 2\n", "Pilot, March\n\n"]),
    gap=st.integers(1, len(CLEAN)),
    order=st.permutations(list(CLEAN.columns)),
    quoting=st.sampled_from([0, 1]),
)
def test_any_way_of_saving_gives_the_same_data(
    marks, encoding, newline, missing, header, title, gap, order, quoting
):
    text = (
        CLEAN[order]
        .rename(columns=header)
        .to_csv(index=False, sep=marks[0], decimal=marks[1], na_rep=missing, quoting=quoting)
    )
    lines = text.splitlines()
    lines.insert(gap, marks[0] * (len(order) - 1) * (gap % 2))
    Path("data.csv").write_bytes((title + "\n".join(lines) + "\n\n").replace("\n", newline).encode(encoding))
    assert fitkit.load("data.csv").digest == DIGEST


@SEEDED
@given(st.permutations(range(len(CLEAN))))
def test_numbered_trials_may_come_in_any_order(order):
    assert fitkit.load(CLEAN.iloc[order]).digest == DIGEST


@SEEDED
@given(
    st.integers(0, 2500),
    st.integers(0, 30),
    st.binary(max_size=6) | st.sampled_from([b'"', b",", b"\n", b";"]),
)
def test_a_damaged_file_loads_or_gets_a_message(place, cut, junk):
    raw = CLEAN.to_csv(index=False).encode()
    Path("data.csv").write_bytes(raw[:place] + junk + raw[place + cut :])
    try:
        assert 0 < measures("data.csv")["trials"] <= len(CLEAN) + 1
    except fitkit.InputError as error:
        assert "data.csv" in str(error)


def test_a_workbook_with_a_title():
    with pd.ExcelWriter("data.xlsx") as book:
        CLEAN.to_excel(book, index=False, startrow=2)
        book.sheets["Sheet1"]["A1"] = "Experiment 2"
    assert measures("data.xlsx") == measures(CLEAN)


def test_labels_stay_as_typed():
    table = CLEAN.replace({"e1": "007", "e2": "7", "A": "NA"})
    table.assign(
        stimulus=table["dim1"].astype(str) + table["dim2"].astype(str) + table["dim3"].astype(str)
    ).drop(columns=["dim1", "dim2", "dim3"]).to_csv("data.csv", index=False)
    data = fitkit.load("data.csv")
    assert {"007", "7"} <= set(data.subjects)
    assert set(data.categories) == {"NA", "B"}
    rows = fitkit.predict("alcove", "data.csv")
    assert {"011", "000"} <= set(rows["stimulus"])
    assert "007" in set(rows["subject"])


def changed(row, column, value):
    table = CLEAN.astype(object)
    table.loc[row - 2, column] = value  # the header is row 1
    return table


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (changed(6, "trial", 4), "rows 5, 6: trial is '4', which is a duplicate"),
        (changed(7, "view_dim2", -3), "row 7: view_dim2 is '-3', but a viewing time cannot be negative"),
        (changed(8, "response", "C"), "row 8: response is 'C', which matches no category"),
        (changed(4, "view_dim1", "long"), "row 4: view_dim1 is 'long', which is not a number"),
        (changed(4, "dim1", ""), "row 4"),
        (changed(4, "subject", ""), "row 4: subject is blank"),
        (CLEAN.assign(view_dim1="1,250", view_dim2=1, view_dim3=1), "may be a fraction or thousands"),
        (CLEAN.drop(columns="subject"), "no column 'subject'"),
        (CLEAN.drop(columns="view_dim2"), "view_dim2"),
        (CLEAN.rename(columns={"block": "Category"}), "two columns named"),
        (
            CLEAN.drop(columns="response").assign(correct=["hit", "wrong", "miss", "hit"] * 16),
            "correct is 'miss'",
        ),
        (CLEAN.assign(dim1=0, dim2=0, dim3=0), "the same stimulus"),
        (CLEAN.head(0), "no rows"),
        (made_up_trials().assign(category=range(192)), "192 categories, and fitkit takes at most 100"),
    ],
)
def test_a_fault_is_named_with_its_row(table, message):
    table.to_csv("data.csv", index=False)
    with pytest.raises(fitkit.InputError, match=f"data.csv.*{message}"):
        fitkit.load("data.csv")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.zip", "a.json", "a.jsonl.gz"])
def test_compressed_files_and_json(name):
    if "json" in name:
        CLEAN.to_json(name, orient="records", lines="jsonl" in name)
    else:
        CLEAN.to_csv(name, index=False)
    assert fitkit.load(name).digest == fitkit.load(CLEAN).digest
    Path(name).write_bytes(Path(name).read_bytes()[:100])
    with pytest.raises(fitkit.InputError, match=name):
        fitkit.load(name)


def test_cells_with_line_breaks_are_not_taken_for_swallowed_rows():
    CLEAN.assign(page="<p>Is it A, or B?</p>\n<p>Press f, j, or wait.</p>").to_csv("data.csv", index=False)
    assert fitkit.load("data.csv").digest == fitkit.load(CLEAN).digest


@pytest.mark.parametrize("line", [50, 150])
def test_an_extra_cell_is_judged_alike_on_every_line(line):
    trials = made_up_trials()
    lines = trials.to_csv(index=False).splitlines()
    Path("data.csv").write_text("\n".join([*lines[:line], lines[line] + ",,", *lines[line + 1 :]]))
    assert fitkit.load("data.csv").digest == fitkit.load(trials).digest
    Path("data.csv").write_text("\n".join([*lines[:line], lines[line] + ",,7", *lines[line + 1 :]]))
    with pytest.raises(fitkit.InputError, match=f"row {line + 1}: more cells than there are headers"):
        fitkit.load("data.csv")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.edat2", b"\x01\x00\x02" * 50, "an E-Prime file.*export"),
        ("a.csv", b"\x89HDF\r\n", "an HDF5 file"),
        ("a.xls", b"<html><table>", "an HTML or XML file"),
        ("a.bin", bytes(range(256)), "an unknown binary format"),
        ("a.csv", "subject,trial".encode("utf-16-le"), 'encoding = "utf-16-le"'),
    ],
)
def test_another_format_is_named(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.load(name)


@pytest.mark.parametrize(("column", "error"), [("response", "#REF!"), ("view_dim1", "#DIV/0!")])
def test_an_error_in_a_workbook_is_refused_as_in_a_csv_file(column, error):
    changed(5, column, error).to_excel("data.xlsx", index=False)
    assert pd.read_excel("data.xlsx", engine="openpyxl")[column].isna()[3]  # a true error cell, and no text
    with pytest.raises(fitkit.InputError, match=f"data.xlsx, row 5: {column} is '{error}'"):
        fitkit.load("data.xlsx")


@pytest.mark.parametrize(("encoding", "reports"), [("cp1252", 1), ("utf-8", 0), ("utf-16", 0)])
def test_an_assumed_encoding_is_reported(encoding, reports):
    CLEAN.to_csv("data.csv", index=False, encoding=encoding)
    data = fitkit.load("data.csv")
    assert "légère" in data.conditions
    assert sum('is read as "windows-1252"' in note for note in data.notes) == reports


def test_a_file_in_two_encodings_is_refused():
    text = CLEAN.to_csv(index=False)
    Path("data.csv").write_bytes(text[:500].encode() + text[500:].encode("cp1252"))
    with pytest.raises(fitkit.InputError, match=r"is not in the encoding 'utf-8'.*\[data\] encoding"):
        fitkit.load("data.csv")


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_comment_lines_above_the_header_are_skipped(separator):
    comments = "# " + separator.join("abcdefghijklmnopq") + '\n\n# a "quote\n'
    table = CLEAN.to_csv(index=False, sep=separator, na_rep="NA")
    Path("data.txt").write_text(comments + table, "utf-8")
    data = fitkit.load("data.txt")
    assert data.digest == DIGEST
    assert "skipped 2 lines above the header, which is row 4" in data.notes[0]


def test_a_header_may_start_with_a_hash():
    CLEAN.to_csv("data.csv", index_label="#")
    assert fitkit.load("data.csv").digest == DIGEST
