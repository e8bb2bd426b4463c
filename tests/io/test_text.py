import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from portfolio.io.text import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("title", ["N°arrêt", "é", "# coding: cp1252", "name"])
def test_encodings(tmp_path, title, encoding):
    text = f"{title},x,y\nBesançon,1,2\n"
    assert read_text(write(tmp_path, "a.csv", text.encode(encoding))).content == text


@settings(max_examples=300)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\0\xa0\ufeff")))
def test_valid_utf_8_is_read_as_such(tmp_path, start):
    for text in f"{start},x\nBesançon,1\n", f"№{start}":
        assert read_text(write(tmp_path, "a.csv", text)).content == text


@pytest.mark.parametrize("style", ["[h]:mm:ss", "yyyy-mm-dd", "h:mm"])
@pytest.mark.parametrize("value", [1e15, -1e15, 1e300, -1e300, 1e9, 3e6, -1e6])
def test_a_number_that_is_no_date_stays_a_number(tmp_path, capfd, style, value):
    book = openpyxl.Workbook()
    book.active.append([value, datetime.date(9999, 12, 31)])
    book.active["A1"].number_format = style
    book.save(tmp_path / "a.xlsx")
    assert read_text(tmp_path / "a.xlsx").content == f"{value:.15g},9999-12-31\n"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "stem"), [("rc_205.3.txt", "rc_205.3"), ("a.vrp.gz", "a"), (".csv", "instance")]
)
def test_an_instance_is_named_by_its_file_without_the_endings(tmp_path, name, stem):
    (tmp_path / name).write_text("1 2\n")
    assert read_text(tmp_path / name).stem == stem
