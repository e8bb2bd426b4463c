import io

import openpyxl
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from portfolio.io.listings import Listing
from portfolio.io.workbook_writing import sheet_names, workbook_bytes

TEXTS = ["=1+1", "{=A1}", "+1", "@x", "007", "1e5", "TRUE", "mailto:a@b.example", "<r>x</r>", " a "]


def test_text_stays_text():
    listing = Listing("a", {"=title": TEXTS}, [False] * len(TEXTS))
    sheet = openpyxl.load_workbook(io.BytesIO(workbook_bytes("R&D", [listing]))).active
    assert [cell.value for cell in sheet["A"]] == ["=title", *TEXTS]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


def test_sheets_get_names_that_are_legal_and_differ():
    wanted = ["Saw", "SAW", "a/b", "a:b", "'x'", "", "History", "m" * 40, "m" * 41]
    assert sheet_names(wanted) == [
        *("Saw", "SAW (2)", "a_b", "a_b (2)", "x", "_", "History (2)"),
        *("m" * 31, "m" * 27 + " (2)"),
    ]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.text(st.characters() | st.sampled_from("'&<!😀\ud800"), max_size=40), min_size=1)
)
def test_any_names_make_a_workbook_that_opens(names):
    listings = [Listing(name, {name: [name, 1]}, [False, True]) for name in names]
    data = workbook_bytes(names[0], listings)
    assert len(CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names) == len(names)
