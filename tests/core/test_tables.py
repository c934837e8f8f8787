import numpy as np

from armscan.core.tables import read_json, read_table, write_json, write_table


def test_names_come_back_as_given_and_never_start_a_formula(tmp_path):
    names = ["=1+1", "+a", "-b", "@c", " =d", "'=e", "'plain", "007", 'say "x"', "tab\there", "Ångström"]
    write_table(tmp_path / "t.tsv", ["name", "value"], [(name, -1.5) for name in names])
    assert read_table(tmp_path / "t.tsv") == [{"name": name, "value": "-1.5"} for name in names]
    assert not any(line.lstrip()[0] in "=+-@" for line in (tmp_path / "t.tsv").read_text().splitlines())


def test_no_value_is_na_in_tables_and_null_in_json(tmp_path):
    write_table(tmp_path / "t.tsv", ["a", "b"], [(None, np.float32("nan"))])
    assert read_table(tmp_path / "t.tsv") == [{"a": "NA", "b": "NA"}]
    write_json(tmp_path / "t.json", {"a": np.array([1.0, np.nan]), "b": np.int64(2)})
    assert read_json(tmp_path / "t.json") == {"a": [1.0, None], "b": 2}
