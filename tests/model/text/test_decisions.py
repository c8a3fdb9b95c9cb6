import pytest

from demo.markup import read_line
from pyramid_ner.model.text.decisions import PhraseRule, PhraseRules, apply

LABELS = {"O": "Organisation", "P": "Place"}


def decided(line, *rules):
    made = (PhraseRule.of(*rule).model_copy(update={"made_at": at}) for at, rule in enumerate(rules))
    return apply(read_line(line, LABELS), PhraseRules(made)).document


@pytest.mark.parametrize(
    ("before", "rules", "after"),
    [
        ("{P Rome}, {O Bank of {P Rome}}", [("Rome", None, True)], "Rome, {O Bank of Rome}"),
        ("{O Rome}, Rome, rome, Romeo, Rome2", [("Rome", "Place", True)], "{P Rome}, {P Rome}, rome, Romeo, Rome2"),
        ("{O Bank of Rome}", [("Rome", "Place", True)], "{O Bank of {P Rome}}"),
        ("{O Bank of Rome}", [("Rome", "Place", False)], "{O Bank of Rome}"),
        ("Bank of {P Rome}", [("Bank of Rome", "Organisation", False)], "{O Bank of Rome}"),
        ("Bank of {P Rome}", [("Bank of Rome", "Organisation", True)], "{O Bank of {P Rome}}"),
        ("New {O York Times}", [("New York", "Place", True)], "New {O York Times}"),
        ("New\n York", [("New York", "Place", True)], "{P New\n York}"),
        ("{O Rome }x", [("Rome", None, True)], "Rome x"),
        ("{O 서울}에서", [("서울", "Place", True)], "{P 서울}에서"),
        ("{O Rome}", [("Rome", None, True), ("Rome", "Place", True)], "{P Rome}"),
        (
            "{O Rome} has {O Bo} | 1 owns 2, 1 old=yes",
            [("Rome", "Place", True)],
            "{P Rome} has {O Bo} | 1 owns 2, 1 old=yes",
        ),
        ("{O Rome} has {O Bo} | 1 owns 2, 2 old=yes", [("Rome", None, True)], "Rome has {O Bo} | 1 old=yes"),
    ],
)
def test_rule_for_a_phrase(before, rules, after):
    assert decided(before, *rules) == read_line(after, LABELS)


def test_rule_spells_out_no_phrase_and_one_whose_label_is_gone_says_nothing():
    rules = PhraseRules([PhraseRule.of("Rome", "Place", True), PhraseRule.of("Oslo", None, True)])
    assert "Rome" not in rules.rules[0].model_dump_json() and "Rome" in rules
    assert "Rome" not in rules.renamed(lambda label: None) and "Oslo" in rules.renamed(lambda label: None)
