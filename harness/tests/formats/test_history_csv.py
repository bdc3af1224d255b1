import gzip

import pytest

from launchbench_worker.protocol import ReasonCode

HEADER = "date,commit,benchmark,value,unit\n"
CLEAN = HEADER + "2026-01-02,bbb,copy é,900,us\n2026-01-02,bbb,tiny,1.875,ns\n2026-01-14,aaa,copy é,1.1,ms\n"
SEMICOLONS = CLEAN.replace(",", ";")


def contents(runs):
    return [(run.date[:10], run.environment.commit, {r.case: r.median for r in run.results}) for run in runs]


def test_a_run_for_each_date_and_commit(desk):
    assert contents(desk.runs(CLEAN)) == [
        ("2026-01-02", "bbb", {"copy é": 900_000, "tiny": 1.875}),
        ("2026-01-14", "aaa", {"copy é": 1_100_000}),
    ]


SAVED_OTHERWISE = {
    "gzip": gzip.compress(CLEAN.encode()),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line break": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace(HEADER, HEADER.title()),
    "titles": '[nightly] "results, by date\nsep=,\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "joined": CLEAN.replace("2026-01-14", "\ufeff" + HEADER + "2026-01-14"),
    "column order": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "thousands": CLEAN.replace("900,us", '"900,000.0",ns'),
    "day first": CLEAN.replace("2026-01-02", "02/01/2026").replace("2026-01-14", "14/01/2026"),
    "month first": CLEAN.replace("2026-01-02", "1/2/2026").replace("2026-01-14", "1/14/2026"),
    "other dates": CLEAN.replace("2026-01-02", "02.01.2026").replace("2026-01-14", "1768348800"),
    "zones": CLEAN.replace("2026-01-02", "2026-01-01T19:00-05:00"),
    "units": CLEAN.replace("us", "\u00b5s").replace(",ms", ",Milliseconds").replace("ns", "ns/op"),
    "separate accents": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("how", SAVED_OTHERWISE)
def test_the_same_history_saved_otherwise_gives_the_same_runs(desk, how):
    assert desk.runs(SAVED_OTHERWISE[how]) == desk.runs(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + '2026-01-02,a,x,"1,234",ns\n', "line 2, value: 1,234 may be a fraction or thousands"),
        ("date;commit;benchmark;value;unit\n2026-01-02;a;x;1.234;ns\n", "write 1.2340 or 1234"),
        (SEMICOLONS + "2026-01-15;c;x;2,5;ns\n", "line 5, value: 2,5 has another decimal mark"),
        (HEADER + "2026-01-02,a,x,1,5,ns\n", "line 2: the header has 5 cells and this row has 6"),
        (HEADER + "01/02/2026,a,x,1,ns\n", 'line 2, date: "01/02/2026" may have the day or the month first'),
        (CLEAN + "Total,,,903,\n", 'line 5, date: "Total" is not a date'),
        (CLEAN + "2026-01-15,c,x,#DIV/0!,ns\n", "line 5, value"),
        (CLEAN + "2026-01-15,c,x,-1,ns\n", "cannot be negative"),
        (CLEAN + "2026-01-15,c,x,1e99,ns\n", "out of range"),
        (CLEAN + "2026-01-15,c,x,1,\n", "line 5, unit: it is empty"),
        (CLEAN[:-2], 'line 4, unit: "m" ends the file, which looks cut short'),
        (CLEAN[:-6], "line 4: the header has 5 cells and this row has 4; it is cut short"),
        (CLEAN.encode("cp1252"), 'line 2, benchmark: "copy \ufffd" is not UTF-8'),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
        (CLEAN.replace("unit", "remark"), "line 1: the header has no column unit"),
        (CLEAN.replace("unit", "unit,Value"), "two columns named value"),
        (HEADER, "holds no benchmark's result"),
    ],
)
def test_an_ambiguous_or_broken_history_is_refused_whole(desk, content, message):
    assert message in desk.refusal(content)


def test_a_legacy_encoding_is_harmless_outside_the_names(desk):
    text = "R\u00e9sultats\n" + HEADER + "2026-01-02,a,x,1,ns\n"
    assert desk.runs(text.encode("cp1252")) == desk.runs(text)


def test_each_unit_keeps_its_kind(desk):
    cells = ["2,KiB", "3,us", "5,us", "8e6,ops/sec", "500,MB/s", "4,score"]
    run = desk.run(HEADER + "".join(f"2026-01-02,a,x,{each}\n" for each in cells))
    assert [(row.metric, row.unit, row.values) for row in run.results] == [
        ("memory", "bytes", [2048]),
        ("time", "ns", [3000, 5000]),
        ("time per op", "ns", [125]),
        ("time per MB", "ns", [2e6]),
        ("score", "score", [4]),
    ]
    assert "not judged until" in desk.warnings[0]


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "inf"])
def test_a_missing_value_is_a_gap(desk, cell):
    (row,) = desk.run(HEADER + f"2026-01-02,a,x,{cell},ns\n").results
    assert (row.status, row.reason_code, row.median) == ("skipped", ReasonCode.UNSUPPORTED, None)
    assert "gaps: 1" in desk.warnings[0]


@pytest.mark.parametrize("step", [1, -1])
def test_commits_of_one_day_keep_their_order(desk, step):
    lines = [f"2026-01-0{1 + (i > 0)},{commit},x,{i},ns\n" for i, commit in enumerate("qzamb")]
    desk("import", desk.file(HEADER + "".join(lines[::step])))
    assert [desk.json("show", f"latest~{i}")["environment"]["commit"] for i in range(5)] == list("bmazq")


def test_optional_columns_keep_machines_and_paths_apart(desk):
    lines = [f"2026-01-02,a,x,1,ns,{more}\n" for more in ("left,culite", "left,driver", "right,culite")]
    runs = desk.runs(HEADER.replace("\n", ",machine,path\n") + "".join(lines))
    assert [(run.environment.machine, [row.path for row in run.results]) for run in runs] == [
        ("left", ["culite", "driver"]),
        ("right", ["culite"]),
    ]
