import csv
import io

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


TWO = [("Ada Berg left", [("Ada Berg", "PER")]), ("Oslo slept", [("Oslo", "LOC")])]
ROWS = [("Ada", "B-PER", 1, 1), ("Berg", "I-PER", 1, 2), ("left", "O", 1, 3), ("Oslo", "B-LOC", 2, 1)]
ROWS += [("slept", "O", 2, 2)]


def laid_out(line, between="\n", top=""):
    rows = [(s, line.format(word=word, tag=tag, s=s, n=n, zero=n - 1)) for word, tag, s, n in ROWS]
    return top + between.join("".join(f"{row}\n" for s, row in rows if s == sentence) for sentence in (1, 2))


@pytest.mark.parametrize(
    "content",
    [
        laid_out("{zero}\t{word}\t{tag}"),
        laid_out("{n} {word} {tag} - someone"),
        laid_out("{n}\t{word}\t{tag}", between=""),
        laid_out("{tag}\t{word}"),
        laid_out("{word}\t{zero}\t{n}\t{tag}"),
        laid_out("doc7 {s} {zero} {word} NNP {tag}"),
        laid_out("w{s}_{n}|{word}|{tag}"),
        laid_out("s{s}\t{word}\t{tag}", between=""),
        laid_out("{s},{word},{tag}\n,,", between="", top="Our corpus,,\n,,\nsentence_id,words,labels\n"),
        laid_out("{tag};X;{word};{s}", between="", top="NER;Lemma;Token;Sentence\n"),
        laid_out('"{word}"\t"{tag}"'),
        laid_out("{word} {tag}", between="# id 2\n", top="# id 1\n"),
        laid_out("{word} {tag}", between="Sentence 2\n", top="Sentence 1\n"),
        laid_out("{word} {tag}", between="b-2\n", top="b-1\n"),
        laid_out("{word}\t{tag}", between="</s>\n<s>\n", top="<doc id='1'>\n<s>\n"),
        laid_out("{word} {tag}", between="\n// second\n", top="%% first part\n# text = Of vitamin O\n"),
        laid_out("{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tSpaceAfter=No|name={tag}", top="1-2\tAB" + "\t_" * 8 + "\n"),
        laid_out("{n}\t{word}\t{tag}").replace("2\tBerg", "\n2\tBerg"),
        laid_out("{word}\t{tag}").replace("Ada\t", "Ada\t\t"),
        laid_out("{word} {tag}").replace("\n", "\r\r\n"),
        laid_out("{word} {tag}").replace("B-", "b-").replace(" O\n", " o\n"),
        laid_out("{word},{tag}", between=",\n", top="Word,Tag\n").replace(",O\n", ",\n"),
        "Ada PER_B\nBerg PER_I\nleft O\n\nOslo LOC_B\nslept O",
        "Sentence #,Word,POS,Tag\nNo. 1,Ada,N,B-PER\n,Berg,N,I-PER\n,left,V,O\nNo. 2,Oslo,N,B-LOC\n,slept,V,O",
    ],
)
def test_words_tags_and_sentences_are_found_wherever_they_are(save, read, report, content):
    assert read(save("a.txt", content)) == TWO
    assert report.warnings == []


@pytest.mark.parametrize(
    "content",
    [
        "the O\nhead B-JOB\nBank I-JOB B-ORG\nOslo I-JOB I-ORG B-LOC\nfund I-JOB I-ORG",
        "the O\nhead B-JOB\nBank B-ORG I-JOB\nOslo B-LOC I-JOB I-ORG\nfund I-JOB I-ORG",
        "the\tO\nhead\tB-JOB\nBank\tI-JOB B-ORG\nOslo\tI-JOB I-ORG B-LOC\nfund\tI-JOB I-ORG",
        "the\tO\nhead\tB-JOB\nBank\tI-JOB|B-ORG\nOslo\tI-JOB|I-ORG|U-LOC\nfund\tL-JOB|L-ORG",
    ],
)
def test_a_line_may_have_as_many_tags_as_it_needs(save, read, content):
    spans = [("head Bank Oslo fund", "JOB"), ("Bank Oslo fund", "ORG"), ("Oslo", "LOC")]
    assert read(save("a.txt", content)) == [("the head Bank Oslo fund", spans)]


def test_outer_span_goes_on_after_an_inner_one_with_its_label(save, read):
    assert read(save("a.txt", "a B-X\nb B-X I-X\nc I-X\nd O")) == [("a b c d", [("a b c", "X"), ("b", "X")])]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("去 O\n北 B-LOC\n京 E-LOC\n2 O\n次 O", ("去北京2次", [("北京", "LOC")])),
        ("去0\tO\n北0\tB-LOC\n京1\tI-LOC", ("去北京", [("北京", "LOC")])),
        ("i\tO\nn\tO\n \tO\nN\tB-LOC\nY\tI-LOC", ("in NY", [("NY", "LOC")])),
        ("去 O\n北京 B-LOC", ("去 北京", [("北京", "LOC")])),
    ],
)
def test_characters_are_joined_without_spaces(save, read, content, expected):
    assert read(save("a.txt", content)) == [expected]


@pytest.mark.parametrize(
    ("content", "label", "warning"),
    [
        ("to -X- _ O\nOslo -X- _ B-Ciudad o pueblo 1", "Ciudad o pueblo 1", None),
        ("to O\nOslo B-Big town", "Big town", None),
        ("to O\nOslo TOWN", "TOWN", None),
        ("to O\nOslo B", "Entity", None),
        ("Wort;Etikett\nto;O\nOslo;B-X", "X", "1 line left out: taken for a title or a header"),
        ("word tag predicted\nto O B-Y\nOslo B-X O", "X", "1 column left out: a model's predictions"),
    ],
)
def test_only_what_is_left_out_is_warned_of(save, read, report, content, label, warning):
    assert read(save("a.txt", content)) == [("to Oslo", [("Oslo", label)])]
    assert [each.startswith(warning) for each in report.warnings] == [True] * bool(warning)


def test_token_may_look_like_a_comment_or_markup(save, read):
    assert read(save("a.txt", "#a=b\tB-X\n<b>\tO\n//\tO")) == [("#a=b <b> //", [("#a=b", "X")])]


def test_empty_row_inside_a_span_ends_no_sentence(save, read):
    assert read(save("a.txt", "Ada B-PER\n\nBerg I-PER\nleft O\n\nOslo B-LOC\nslept O")) == TWO
    iob1 = "Ada I-PER\nBo B-PER\n\nCy I-PER\nleft O"
    assert read(save("a.txt", iob1)) == [("Ada Bo", [("Ada", "PER"), ("Bo", "PER")]), ("Cy left", [("Cy", "PER")])]


@pytest.mark.parametrize("word", ["Port Elm", "Plan B", "St. Port Elm"])
@pytest.mark.parametrize(
    "line", ["{word} {tag}", "{word} _ O {tag}", "{word} -X- _ {tag}", "{n} {word} NNP {tag} O", "{word} {bare}"]
)
def test_word_may_have_a_space(save, read, report, line, word):
    rows = enumerate([("Old", "B-LOC"), (word, "I-LOC"), ("slept", "O")], 1)
    content = "\n".join(line.format(n=n, word=each, tag=tag, bare=tag[-3:]) for n, (each, tag) in rows)
    if "bare" in line and word == "Plan B":
        content, word = content.replace(" B ", " b "), "Plan b"  # or B would be a label
    assert read(save("a.conll", content)) == [(f"Old {word} slept", [(f"Old {word}", "LOC")])]
    assert report.warnings == []


def test_label_studios_words_and_labels_may_both_have_spaces(save, read):
    content = "-DOCSTART- -X- O\nVitamin O -X- _ B-Food additive\nsold -X- _ O"
    assert read(save("a.conll", content)) == [("Vitamin O sold", [("Vitamin O", "Food additive")])]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("word", ["\n", "Port\nElm", 'a, "b"\n\nc'])
def test_quoted_word_may_have_a_line_break(save, read, separator, word):
    rows = [("word", "tag"), ("Old", "B-LOC"), (word, "I-LOC"), ("Town", "I-LOC"), ('"', "O")]
    csv.writer(content := io.StringIO(), delimiter=separator).writerows(rows)
    assert read(save("a.csv", content.getvalue())) == [(f'Old {word} Town "', [(f"Old {word} Town", "LOC")])]


def test_bare_quotes_on_two_lines_are_words(save, read):
    assert read(save("a.tsv", '"\tO\nOslo\tB-LOC\n"\tO')) == [('" Oslo "', [("Oslo", "LOC")])]


@pytest.mark.parametrize(
    ("content", "doubt", "columns"),
    [
        (laid_out("NNP {word} {tag}").replace("NNP left", "VB left").replace("NNP O", "X O"), "1 or 2", "2,3"),
        (laid_out("{word} {tag} {tag}").replace("slept O O", "slept O B-X"), "2 and 3 mostly agree", "1,2"),
        (laid_out("{word} {tag} x{tag}").replace("B-", "").replace("I-", "").replace("xO", "O"), "not a BIO", "1,2"),
        (laid_out("{word} {tag}").replace("B-LOC", "B-LOC Q585"), "'Q585' may be a part of the label", "1,2"),
        (laid_out("{word} {tag} O").replace("B-LOC O", "B-LOC TOWN").replace("PER O", "PER POET"), "too", "1,2"),
    ],
)
def test_doubt_is_named_and_the_flag_settles_it(save, read, content, doubt, columns):
    with pytest.raises(PyramidError, match=f"{doubt}.*--columns"):
        read(save("a.conll", content))
    assert read(save("a.conll", content), columns=columns) == TWO


def test_columns_may_be_named_as_in_the_header(save, read):
    path = save("a.csv", laid_out("x{word},{word},{tag},B-X", top="Stamm,Wort,Grobe Art,Fein\n"))
    assert read(path, columns="wort, Grobe Art") == TWO
    with pytest.raises(PyramidError, match="--columns names '9'"):
        read(path, columns="9,3")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", laid_out("{n} {tag}"), "no column has words, only numbers and tags"),
        ("a.conll", laid_out("{word} {n}"), "no column has tags"),
        ("a.csv", laid_out("{word},{n}", top="word,tag\n"), "line 2: '1' is not a BIO.*names in place of numbers"),
        ("a.txt", laid_out("{word}\t{n}"), "it seems to have columns.*--format text"),
        ("a.txt", "Ada (PER*\nBerg *)\nleft *\nearly *\nthen *", "it seems to have columns"),
        ("a.txt", "Ada/B-PER left/O\nIt/O rained/O", "it seems to have labels inside its lines"),
    ],
)
def test_labels_that_are_not_understood_are_refused(save, read, name, content, message):
    with pytest.raises(PyramidError, match=message):
        read(save(name, content))
