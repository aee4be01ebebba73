import math

import openpyxl
import pytest

from earlyrisk.errors import InputError
from earlyrisk.readers import ReadOptions, read_labels, read_table


@pytest.mark.parametrize(
    "content",
    [
        "user_id,label\n007,1\nana,0\n",
        "\ufeffUser ID;Label\r\n007;TRUE\r\n;\r\nana;false\r\n",
        "Cohort 1\n\nSubject\tDepressed\n007\tYes\nana\tno\nben\t\n".encode("utf-16"),
        "label, author\n1.0, 007\n0.0, ana\n1.0, Total\n",
        "007 1\nana\t\t0\n",
        "007,1\nana,0\n",
        [{"user_id": "007", "label": True}, {"user_id": "ana", "label": 0}],
    ],
    ids=lambda _: "",
)
def test_every_way_of_saving_labels_gives_the_same(save, content):
    assert read_labels(save("labels", content)) == {"007": 1, "ana": 0}


def test_other_columns_come_by_user(save):
    labels = read_labels(save("labels.csv", "user,label,Age Group\nana,1,18-24\n"))
    assert labels.columns == {"age_group": {"ana": "18-24"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user_id,label\na,1\nb,2\n", "line 3: `label` is not 1/0, true/false or yes/no"),
        ("user_id,label\na,1\na,0\n", "line 3: `label` differs"),
        ("user_id,label\n6.37E+17,1\n", "line 2: `user_id` was rounded"),
        ("user_id,phq\na,1\nb,0\n", "--map label=COLUMN"),
        ("a 1\nb 0\nc\n", "line 3"),
        ("", "no rows"),
    ],
)
def test_doubtful_labels_are_an_error(save, content, message):
    with pytest.raises(InputError, match=message):
        read_labels(save("labels.csv", content))


def test_one_apostrophe_before_a_formula_is_taken_off(save):
    labels = read_labels(save("labels.csv", "user_id,label\n'=a,1\n''@b,0\n'c,1\n-4,0\n"))
    assert list(labels) == ["=a", "'@b", "'c", "-4"]


def test_labels_take_the_map(save):
    options = ReadOptions({"user_id": "who", "label": "case"})
    assert read_labels(save("labels.csv", "who,case\na,1\n"), options) == {"a": 1}


@pytest.mark.parametrize(
    "content",
    [
        "user_id,posts,Night Share\na,1961,0.125\nb,12,\n",
        'user_id,posts,night_share\na,"1,961",12.5%\nb,12,n/a\n',
        "user_id;posts;night_share\na;1.961;0,125\nb;12;NaN\n",
        "user_id;posts;night_share\na;1\u202f961;1,25E-01\nb;12,0;\n",
        [{"user_id": "a", "posts": 1961, "night_share": 0.125}, {"user_id": "b", "posts": 12}],
    ],
    ids=lambda _: "",
)
def test_numbers_however_they_were_saved(save, content):
    table = read_table(save("features", content))
    assert (table.user_ids(), table.labels()) == (["a", "b"], [None, None])
    assert table.numbers("posts") == [1961, 12]
    assert table.numbers("night_share") == pytest.approx([0.125, math.nan], nan_ok=True)


@pytest.mark.parametrize("content", ["user_id;x\na;1.234\n", "user_id\tx\na\t1,234\n"])
def test_a_mark_that_could_mean_either_is_an_error(save, content):
    with pytest.raises(InputError, match=r"line 2: `x` is 1.234, which could"):
        read_table(save("features.csv", content)).numbers("x")


def test_a_workbooks_numbers_are_never_doubtful(tmp_path):
    book = openpyxl.Workbook()
    for row in [["user_id", "x", "note"], [42, 1.234, "0,5"]]:
        book.active.append(row)
    book.save(tmp_path / "features.xlsx")
    table = read_table(tmp_path / "features.xlsx")
    assert (table.user_ids(), table.numbers("x")) == (["42"], [1.234])
