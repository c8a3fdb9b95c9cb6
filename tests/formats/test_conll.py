import pytest

from pyramid_ner.model import PyramidError


@pytest.mark.parametrize(
    "tags", ["B-X I-X B-X O B-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O U-Y", "I-X I-X B-X O I-Y", "I-X E-X I-X O I-Y"]
)
def test_tagging_schemes_give_the_same_spans(save, read, tags):
    path = save("a.txt", "\n".join(f"{token} {tag}" for token, tag in zip("abcde", tags.split(), strict=True)))
    assert read(path) == [("a b c d e", [("a b", "X"), ("c", "X"), ("e", "Y")])]


@pytest.mark.parametrize(
    "content",
    [
        "-DOCSTART- -X- O\n# -X- _ O\nOslo -X- _ B-LOC\n\n\n, -X- _ O\n",
        "#\tsource\t[2009]\n1\t#\tO\tO\n2\tOslo\tB-LOC\tO\t\n\t\n1\t,\tO\tO",
        "Token;Tag\n#;O\nOslo;B-LOC\n;\n,;O",
        '#, O\nOslo, B-LOC\n\n",", O',
    ],
)
def test_comments_headers_numbers_and_other_columns_are_not_text(save, read, content):
    assert read(save("a.txt", content)) == [("# Oslo", [("Oslo", "LOC")]), (",", [])]


def test_phrase_chunks_are_not_a_nesting_level(save, read, report):
    assert read(save("eng.train", "EU NNP B-NP B-ORG\nwins VBZ B-VP O\n")) == [("EU wins", [("EU", "ORG")])]
    assert report.warnings == ["1 column left out: phrase chunks such as B-NP (eng.train)"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("d", "a line needs a token and a tag"),
        ("d O", "2 columns, where most lines have 3"),
        ("d PER O", "'PER' is not a BIO or BIOES tag"),
    ],
)
def test_bad_line_is_named(save, read, line, message):
    with pytest.raises(PyramidError, match=f"a.txt, line 4: {message}"):
        read(save("a.txt", f"a O O\nb O O\nc O O\n{line}"))
