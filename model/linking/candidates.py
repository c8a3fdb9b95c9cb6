"""The concepts that a span may mean, each with its features."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..text.spans import Span
from .abbreviations import abbreviations_in, spelled_out
from .ngrams import Grams, folded, grams_of, hashed, highest, numbers_in, words_in
from .precedents import Precedents
from .vocabulary import Vocabulary

NEAREST_NAMES = 200  # of the vocabulary, as a concept may have dozens that are alike
NEAREST_CONCEPTS = 20  # among those names' owners: the right one is seldom further down
NEAREST_PHRASES = 10  # of those that were annotated
STEM = 5  # letters by which words are compared, which leaves most endings out
SHORT = 6  # letters under which a phrase is mostly an abbreviation

FEATURES = {
    "bias": "Always 1. Its weight sets the candidates against the chance that none is right",
    "likeness": "The cosine of the phrase with the concept's closest spelling: a listed name or an annotated phrase",
    "short_likeness": "The same if the phrase is short, as then it says less",
    "name_likeness": "The cosine with its preferred name",
    "annotated_likeness": "The highest cosine with an annotated phrase, times how often that was given the concept",
    "inside": "The greatest share of a spelling that the phrase has, as a narrower term has all of a wider one",
    "listed": "The phrase is one of its names",
    "misspelled": "It is not, but it is one slip of the keys away from one",
    "short_form_listed": "The span has an abbreviation that the text defines, and is one of its names as it stands",
    "given": "How often the span, as it stands, was given the concept",
    "used": "An annotator has given it to some span",
    "words_listed": "Each word of the phrase is in one of its names",
    "in_text": "The text has all the words of one of its names",
    "lacks_number": "The phrase has a number that none of its spellings has",
    "adds_number": "Its closest spelling has a number that the phrase lacks",
    "name_adds_number": "So has its preferred name",
}

Features = dict[str, float]


class Query(NamedTuple):
    written: str
    phrase: str  # with the text's abbreviations spelled out
    label: str
    text: frozenset[str]  # its stems


class _Parts(NamedTuple):
    folded: str
    stems: frozenset[str]
    numbers: frozenset[int]


class _Spelling(NamedTuple):
    likeness: float
    inside: float
    numbers: frozenset[int]
    share: float = 0  # of an annotated phrase's links that have the concept


def queries_of(text: str, spans: Sequence[Span]) -> list[Query]:
    abbreviations, stems = abbreviations_in(text, spans), _stems(text)
    written = ((text[span.start : span.end], span.label) for span in spans)
    return [Query(each, spelled_out(each, abbreviations), label, stems) for each, label in written]


def candidates(query: Query, vocabulary: Vocabulary, precedents: Precedents) -> dict[str, Features]:
    """By each concept's id."""
    [grams] = grams_of([query.phrase])
    rarity = vocabulary.index.rarity(grams)
    cosines, length = vocabulary.index.cosines(grams, rarity), float(np.linalg.norm(rarity))
    annotated = _annotated(grams, rarity, precedents)
    given = precedents.shares(hashed(folded(query.written)))
    places = [*dict.fromkeys(vocabulary.owners(highest(cosines, NEAREST_NAMES)))][:NEAREST_CONCEPTS]
    places += [*vocabulary.places_named(query.phrase), *vocabulary.places_named(query.written)][:NEAREST_CONCEPTS]
    place_of = {vocabulary.at(place).id: place for place in places}
    found = {}
    for id in dict.fromkeys([*place_of, *annotated, *given]):
        spellings, found[id] = annotated[id], {"used": float(id in precedents.by_concept), "given": given.get(id, 0)}
        if (place := place_of[id] if id in place_of else vocabulary.place_of(id)) is not None:
            concept, own = vocabulary.at(place), vocabulary.names_of(place)
            names, inside = [*map(_parts, concept.names)], cosines[own] * length / vocabulary.index.lengths[own]
            spellings += map(_Spelling, cosines[own].tolist(), inside.tolist(), (name.numbers for name in names))
            found[id] |= _of_names(query, names) | {"name_likeness": float(cosines[own.start])}
        found[id] |= _of_spellings(query, spellings)
    return found


def _annotated(grams: Grams, rarity: np.ndarray, precedents: Precedents) -> defaultdict[str, list[_Spelling]]:
    """The closest annotated phrases, under the concepts that they were given."""
    cosines, found = precedents.index.cosines(grams, rarity), defaultdict[str, list[_Spelling]](list)
    for place in highest(cosines, NEAREST_PHRASES):
        near, inside = (
            precedents.phrases[place],
            cosines[place] * np.linalg.norm(rarity) / precedents.index.lengths[place],
        )
        for id, share in precedents.shares(near.phrase).items():
            found[id].append(_Spelling(float(cosines[place]), float(inside), near.numbers, share))
    return found


def _of_spellings(query: Query, spellings: Sequence[_Spelling]) -> Features:
    spellings = spellings or [_Spelling(0, 0, frozenset())]
    closest, numbers = max(spellings, key=lambda each: each.likeness), _parts(query.phrase).numbers
    return {
        "bias": 1,
        "likeness": closest.likeness,
        "short_likeness": closest.likeness if len(query.phrase) < SHORT else 0,
        "annotated_likeness": max(each.likeness * each.share for each in spellings),
        "inside": max(each.inside for each in spellings),
        "lacks_number": bool(numbers.difference(*(each.numbers for each in spellings))),
        "adds_number": bool(closest.numbers - numbers),
    }


def _of_names(query: Query, names: Sequence[_Parts]) -> Features:
    phrase, listed = _parts(query.phrase), {name.folded for name in names}
    return {
        "listed": phrase.folded in listed,
        "misspelled": phrase.folded not in listed and any(_is_slip(phrase, name) for name in names),
        "short_form_listed": query.written != query.phrase and folded(query.written) in listed,
        "words_listed": not phrase.stems.difference(*(name.stems for name in names)),
        "in_text": any(name.stems <= query.text for name in names),
        "name_adds_number": bool(names[0].numbers - phrase.numbers),
    }


def _is_slip(phrase: _Parts, name: _Parts) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped (Damerau 1964)."""
    typed, meant = phrase.folded, name.folded
    if abs(len(typed) - len(meant)) > 1 or len(typed) < SHORT or phrase.numbers != name.numbers:
        return False
    same = next((at for at, letter in enumerate(typed) if letter != meant[at : at + 1]), len(typed))
    typed, meant = typed[same:], meant[same:]
    return typed in (meant[1:], typed[:1] + meant, typed[:1] + meant[1:], meant[1::-1] + meant[2:])


def _parts(phrase: str) -> _Parts:
    return _Parts(folded(phrase), _stems(phrase), numbers_in(phrase))


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:STEM] for word in words_in(text))
