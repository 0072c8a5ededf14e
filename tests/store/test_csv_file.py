import pandas as pd

from pinnsweep.store.csv_file import read_table, write_table


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"optimizer": ["=cmd()", "@x", "1e3", "NA", 'a,"b'], "value": [-1.0, 2, 3, 4, 5]})
    write_table(tmp_path / "t.csv", table)
    assert (tmp_path / "t.csv").read_text().splitlines()[1:3] == ["'=cmd(),-1.0", "'@x,2.0"]
    assert read_table(tmp_path / "t.csv").to_dict("list") == table.to_dict("list")
