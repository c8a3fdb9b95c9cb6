"""Reading each text with a model that never saw it, as in confident learning (Northcutt, Jiang and Chuang, 2021)."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from .. import constants, training
from ..cache import Cache
from ..learning.documents import text_hash, up_to_words
from ..presets import Preset
from ..progress import Progress, silent
from ..runtime.cells import SpanProbabilities, scored, to_spans
from ..runtime.tagger import Tagger
from ..text import Document, trimmed_spans
from .annotations import AnnotatedText, Reading, fingerprint_of

_RIVALS = 4  # labels for one range
_SMALLER = 4  # times less text for a second set of models, which gives the slope of the learning curve


class Turn(NamedTuple):
    """The readings of some texts, by key."""

    readings: dict[str, Reading]
    by_smaller_models: dict[str, Reading]
    words: tuple[float, float]  # that each of the smaller models, and of the others, was trained on
    of_open_texts: Sequence[tuple[str, Reading]] = ()


def fingerprint(text: AnnotatedText) -> str:
    return fingerprint_of(text.merged.text, (each.document for each in text.annotations))


def awaiting_review(texts: Sequence[AnnotatedText], readings: Mapping[str, Reading]) -> list[AnnotatedText]:
    """Those that have no reading, or have changed since."""
    return [each for each in texts if each.key not in readings or readings[each.key].fingerprint != fingerprint(each)]


def next_turn(texts: Sequence[AnnotatedText], readings: Mapping[str, Reading]) -> list[AnnotatedText]:
    """As many as one turn has room for: those that await review, newest first, and then others to learn from."""
    waiting = {each.key for each in awaiting_review(texts, readings)}
    ordered = sorted(texts, key=lambda each: each.key in waiting)[::-1] if waiting else []
    turn = ordered[: len(up_to_words((each.merged for each in ordered), constants.REVIEWED_WORDS))]
    teachers = (each for each in ordered[len(turn) :] if each.merged.spans)
    while not is_enough(turn) and (another := next(teachers, None)):
        turn.append(another)
    return turn


def is_enough(texts: Sequence[AnnotatedText]) -> bool:
    return has_enough_spans([each.merged for each in texts])


def has_enough_spans(documents: Sequence[Document]) -> bool:
    spans = {each.text: len(each.spans) for each in documents if each.spans}
    return len(spans) >= constants.FOLDS and sum(spans.values()) >= constants.SPANS_TO_REVIEW


def in_folds(documents: Sequence[Document], division: int = 0) -> list[int]:
    """Each one's fold. Copies of a text share one, and those with spans are spread evenly. Each `division` differs."""
    hashes = [text_hash(f"{division or ''} {each.text}") for each in documents]
    rich_first = sorted((not each.spans, value) for each, value in zip(documents, hashes, strict=True))
    place = {value: index for index, value in enumerate(dict.fromkeys(value for _, value in rich_first))}
    return [place[value] % constants.FOLDS for value in hashes]


def cross_validate(
    texts: Sequence[AnnotatedText],
    preset: Preset,
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
    is_test: Callable[[str], bool] = lambda text: False,
    open_texts: Sequence[str] = (),
    forecasts: bool = True,
) -> Turn:
    """Texts of the test set are read, but not trained on, and so are `open_texts`."""
    shuffled = sorted(texts, key=lambda each: text_hash(each.merged.text))
    folds = in_folds([each.merged for each in shuffled])
    parts = (1, _SMALLER) if forecasts and len(texts) >= constants.TEXTS_TO_FORECAST else (1,)
    readings, words = {part: dict[str, Reading]() for part in (1, _SMALLER)}, {1: 0.0, _SMALLER: 0.0}
    of_open_texts = list[tuple[str, Reading]]()
    for fold in range(constants.FOLDS):
        own = [each for each, place in zip(shuffled, folds, strict=True) if place == fold]
        keys = {each.key for each in own}
        others = [each.merged for each in shuffled if each.key not in keys and not is_test(each.merged.text)]
        others = [each.with_details(()) for each in others if each.weight]  # only spans are reviewed
        for part in parts:
            done, taught = fold * len(parts) + parts.index(part), others[fold % part :: part]

            def report(*_: object, done: int = done) -> None:
                progress("reviewing", done, constants.FOLDS * len(parts))

            try:
                tagger = training.train(taught, preset, seed=fold, device=device, cache=cache, progress=report).tagger
            except training.NothingToLearnError:
                readings[part] |= {each.key: Reading(fingerprint(each), []) for each in own}
                continue
            words[part] += sum(each.words for each in taught) / constants.FOLDS
            for text, read in zip(own, tagger.read([each.merged.text for each in own], report), strict=True):
                readings[part][text.key] = _reading(tagger, read, text)
            if part == 1 and (share := open_texts[fold :: constants.FOLDS]):
                of_open_texts += [(read.text, _reading(tagger, read)) for read in tagger.read(share, report)]
    progress("reviewing", constants.FOLDS * len(parts), constants.FOLDS * len(parts))
    return Turn(readings[1], readings[_SMALLER], (words[_SMALLER], words[1]), of_open_texts)


def _reading(tagger: Tagger, read: SpanProbabilities, text: AnnotatedText | None = None) -> Reading:
    likely = to_spans(read.cells, tagger.classes, read.tokens, constants.LOWEST_RIVAL, _RIVALS)
    marked = {span for each in (text.annotations if text else ()) for span in trimmed_spans(each.document)}
    spans = likely + scored(sorted(marked - set(likely)), read, tagger.classes)
    return Reading(fingerprint(text) if text else "", spans, tagger.calibration.tokens)
