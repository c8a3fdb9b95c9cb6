from pyramid_ner.formats.phrases import read_phrases


def test_list_is_read_as_a_spreadsheet_saves_it(tmp_path):
    (path := tmp_path / "phrases.tsv").write_bytes(b'"Bank, ""Old"""\tOrg\r\n"Q" ship\t\t"Org"\t\r\n\t\r\n')
    assert read_phrases(path) == {'Bank, "Old"': ["Org"], '"Q" ship': ["Org"]}
