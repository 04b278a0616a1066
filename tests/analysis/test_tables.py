import contextlib
import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import TableError, read_results
from analysis.tables.tidy import tidy

HEADER = "domain,strategy,k,m,seed,cycle,f1,words_read\n"
CLEAN = HEADER + "café,ment-ent,50,all,0,0,0.4,0\ncafé,ment-ent,50,all,0,1,0.455,1200\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
POINTS = CLEAN.replace("0.455", "45.5").replace("0.4", "40")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "results.csv"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_results(path).reset_index(drop=True)

    return read


def test_a_clean_table(read):
    row = read(CLEAN).iloc[1]
    assert row[HEADER.strip().split(",")].tolist() == [
        "café",
        "ment-ent",
        50,
        "all",
        0,
        1,
        0.455,
        1200,
    ]


VARIANTS = {
    "decimal commas": SEMICOLONS,
    "grouped with points": SEMICOLONS.replace("1200", "1.200"),
    "grouped with commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "title": 'sep=;\nResults by domain, "strategy\n;;;\n' + SEMICOLONS,
    "header case": CLEAN.replace(HEADER, "Domain, STRATEGY ,K,M,Seed,Cycle,F1 (%),Words Read\n"),
    "points": POINTS,
    "percent signs": CLEAN.replace("0.455", "45.5 %").replace("0.4", "40%"),
    "spellings": CLEAN.replace("ment-ent", "Ment_Ent").replace("all", "inf").replace("50", "50.0"),
    "blank rows and columns": CLEAN.replace("\n", ",,\r\n,,,\r\n"),
    "joined files": CLEAN.replace("0.4,0\n", "0.4,0\n" + HEADER),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.strip().encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode("utf-8-sig")),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_like_the_clean_table(read, name):
    pd.testing.assert_frame_equal(read(VARIANTS[name]), read(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        (CLEAN.replace("seed", "run"), "no column seed"),
        (CLEAN.replace("words_read", "F1"), "f1 more than once"),
        (CLEAN.replace("0.455", "good"), "line 3: f1 is 'good', which is not a number"),
        (CLEAN.replace("0.455", "0,455"), "line 3 has 9 cells"),
        (CLEAN[:-7], "line 3 has 7 cells"),
        (CLEAN.replace("0.455", "455"), "line 3: f1 is '455'"),
        (CLEAN.replace("0.455", "-0.4"), "line 3: .* negative"),
        (CLEAN.replace("0,1,", ",1,"), "line 3: seed is empty"),
        (CLEAN.replace("1200", "1.200"), "line 3: .* whole number"),
        (CLEAN.replace("all", "many"), "line 2: m is 'many'.* Write `all`"),
        (POINTS + "café,random,50,all,0,1,0.5,9\n", "line 4: .* one unit"),
        (CLEAN + "café,random,50,all,0,1,50,9\n", "line 4: .* one unit"),
        (CLEAN + "café,ment-ent,50,all,0,1,0.5,1200\n", "line 4 repeats .*line 3 .* another f1"),
    ],
)
def test_a_mistake_is_named(read, content, message):
    with pytest.raises(TableError, match=f"results.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        ("0,1,0.455,1200", "1 repeated row; .*line 4, which repeats .*line 3"),
        ("0,2,,9", "no f1.*line 4"),
    ],
)
def test_rows_left_out_are_reported(read, monkeypatch, row, warning):
    warnings = []
    monkeypatch.setattr("analysis.tables.tidy.logger.warning", warnings.append)
    assert len(read(f"{CLEAN}café,ment-ent,50,all,{row}\n")) == 2
    assert pd.Series(warnings).str.contains(warning).tolist() == [True]


def test_a_name_that_looks_like_a_missing_value_is_kept(read):
    assert set(read(CLEAN.replace("café", "NA")).domain) == {"NA"}


def test_names_that_look_alike_are_one_name(read):
    content = CLEAN.replace("café", "cafe\u0301\xa0news", 1).replace("café", " café  news")
    assert set(read(content).domain) == {"café news"}


PLANNED = (
    "domain,strategy,k,m,seed,cycle,f1,model,fine_tuning,annotator_error,hours,sibling\n"
    'd,"a:b(x=1,y=true)",50,5,0,1,0.5,Mine,threshold,0.1,1.5,true\n'
)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("fine_tuning,annotator_error", "Fine-tuning,Annotator Error"),
        ("(x=1,y=true)", "( y = True, x=1 )"),
        ("threshold", "Threshold"),
        ("0.1", "10%"),
        ("true\n", "TRUE\n"),
        ("true\n", "1.0\n"),
    ],
)
def test_a_plan_reads_alike_however_it_is_typed(read, clean, typed):
    table = read(PLANNED.replace(clean, typed))
    pd.testing.assert_frame_equal(table, read(PLANNED))
    columns = ["model", "fine_tuning", "annotator_error", "hours", "sibling"]
    assert table[columns].iloc[0].tolist() == ["Mine", "threshold", 0.1, 1.5, True]


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("0.1", "10", "annotator_error is '10', .* percent sign"),
        ("true\n", "maybe", "true or false"),
    ],
)
def test_a_mistake_in_a_plan_is_named(read, clean, typed, message):
    with pytest.raises(TableError, match=f"line 2: .*{message}"):
        read(PLANNED.replace(clean, typed))


def test_an_old_table_is_given_a_model_only_when_joined_to_one_that_has_one(read, monkeypatch):
    warnings = []
    monkeypatch.setattr("analysis.tables.migrations.logger.warning", warnings.append)
    old, columns = read(CLEAN), ["model", "fine_tuning", "annotator_error"]
    assert (old[columns].iloc[0].tolist(), warnings) == (["", "", 0], [])
    joined = tidy(pd.concat([old, read(PLANNED)]))
    assert joined[columns].iloc[0].tolist() == ["ontogum-icoref", "adapt", 0]
    assert "no model, like this one, are read as `ontogum-icoref`" in warnings[0]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, ("ontogum-icoref", "ontogum-icoref")),
        ({"source": "default"}, ("ontogum-icoref", "ontogum-icoref")),
        ({"source": "general"}, ("default", "general")),
    ],
)
def test_default_is_the_old_head_unless_the_table_names_another_source(read, columns, expected):
    table = tidy(read(CLEAN).assign(model="default", **columns))
    assert set(table[["model", "source"]].itertuples(False)) == {expected}


def test_tidying_twice_changes_nothing(read):
    once = tidy(read(POINTS))
    pd.testing.assert_frame_equal(tidy(once), once)


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(',;"\n\t.-%e019 x', max_size=6))
def test_damage_raises_only_the_products_error(read, start, length, insert):
    with contextlib.suppress(TableError):
        table = read(CLEAN[:start] + insert + CLEAN[start + length :])
        assert table.empty or table.f1.between(0, 1).all()
