from concurrent.futures import ThreadPoolExecutor

from pyramid_ner.model.suggest import patterns
from pyramid_ner.model.suggest.patterns import Patterns
from pyramid_ner.model.text import Span


def test_matches_may_nest_and_are_trimmed_and_never_empty():
    source = Patterns([(r"\s*\d+ mg\s*", "Dose"), (r"\d*", "Number"), (r"\d+", "Number"), (r"\s", "Gap")])
    assert source.find(["Take 50 mg now", ""]) == [[Span(5, 7, "Number"), Span(5, 10, "Dose")], []]


def test_case_counts_unless_it_is_to_be_ignored():
    assert Patterns([("é+", "E")]).find(["É"]) == [[]]
    assert Patterns([("é+", "E")], ignore_case=True).find(["É"]) == [[Span(0, 1, "E")]]


def test_pattern_that_backtracks_is_stopped_for_good_and_the_others_go_on(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.1)
    source = Patterns([("(a|aa)+$", "Slow"), ("!", "Sign")])
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(source.find, [["a" * 80 + "!"]] * 2)) == [[[Span(80, 81, "Sign")]]] * 2
    assert [*source.stopped] == ["(a|aa)+$"]
    assert source.find(["aa"]) == [[]]
