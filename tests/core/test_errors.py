import pytest

from portfolio.core.errors import InputError, naming_keywords


@pytest.mark.parametrize(
    ("in_the_command", "in_python"),
    [
        ("--time-limit must be above 0", "`time_limit` must be above 0"),
        ("pass --no-road 0, or --no-road none", 'pass `no_road=0`, or `no_road="none"`'),
        ("--scheduler needs --backend dask", '`scheduler` needs `backend="dask"`'),
        ("(--format names another)", "(`format` names another)"),
        ("pass --column due=Date; or not", 'pass `column={"due": "Date"}`; or not'),
        ('pass --column due="Finish date".', 'pass `column={"due": "Finish date"}`.'),
        ('or --column "id=Bob\'s N°", if', 'or `column={"id": "Bob\'s N°"}`, if'),
        (
            "with --column from=TITLE --column to=TITLE --format legs",
            'with `column={"from": "TITLE", "to": "TITLE"}` `format="legs"`',
        ),
        ("--column machine=A --column machine=B", '`column={"machine": ["A", "B"]}`'),
        ("--column id=A or --column job=A", '`column={"id": "A"}` or `column={"job": "A"}`'),
        (
            'a.csv: --column due=Due "by" (h): no column has that title',
            'a.csv: `column={"due": "Due \\"by\\" (h)"}`: no column has that title',
        ),
        ("--column does not apply", "`column` does not apply"),
        (
            'pass --ignore-columns "Due Date,Note" then',
            'pass `ignore_columns="Due Date,Note"` then',
        ),
        ("give --initial or --arms to go on", "give `initial` or `arms` to go on"),
        ("with --no-combine one", "with `combine=False` one"),
        ("no stop is called '--open'", "no stop is called '--open'"),
        ("a--b/--c.csv: is empty", "a--b/--c.csv: is empty"),
    ],
)
def test_flags_become_keywords(in_the_command, in_python):
    with pytest.raises(InputError) as caught, naming_keywords():
        raise InputError(in_the_command)
    assert (str(caught.value), caught.value.with_flags) == (in_python, in_the_command)
