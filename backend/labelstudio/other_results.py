"""The results that nothing is learned from, such as free text or a rating. Exports pass them on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...model.text import Span
from .concepts import typed_in
from .details import as_choices, choices_in, describing, relations_in
from .results import POSITION, labelling, without_labels
from .text_object import TextObject


class OtherResult(NamedTuple):
    result: Any  # as it was written
    span: Span | None = None  # that it is about
    is_of_the_text: bool = False  # whether it is about that span or its whole text, and not about another object

    @property
    def detached(self) -> Any:
        """Without the names and the position that tie it to one config and one region."""
        if not (self.is_of_the_text and isinstance(value := self.result.get("value"), dict)):
            return self.result
        own = {key: each for key, each in value.items() if key not in POSITION}
        if self.span and isinstance(own.get("text"), str):  # the span's words
            del own["text"]
        return {key: self.result.get(key) for key in ("from_name", "type")} | {"value": own}


def unread_in(results: Sequence[Any], texts: Sequence[TextObject]) -> list[Any]:
    """Those that are no span and no detail of a task's texts."""
    results = as_choices(results, [shown.tag for shown in texts])
    marks = [each for each in labelling(results) if any(shown.is_marked_by(each) for shown in texts)]
    regions = {str(each.get("id")) for each in marks}
    read = [*marks, *(each for each, _ in describing(results) if str(each["id"]) in regions)]
    read += [each for each in results if any(regions.intersection(ends) for *ends, _ in relations_in([each]))]
    read += [each for each, _ in typed_in(results) if any(shown.holds_concepts(each) for shown in texts)]
    read += [each for each, _ in choices_in(results) if any(shown.chosen_by(each) for shown in texts)]
    known = set(map(id, read))
    return [each for each in results if id(each) not in known]


def placed(results: Iterable[Any], spans: Mapping[str, Span], to_names: Iterable[str]) -> Iterator[OtherResult]:
    """`spans` are those of one text, by their regions' ids, and `to_names` are the object tags that show it."""
    own = list(to_names)
    for result in results:
        match result:
            case {"id": id_, "value": dict()} if str(id_) in spans:
                yield OtherResult(result, spans[str(id_)], is_of_the_text=True)
            case {"to_name": name, "value": dict(value)} if name in own and "start" not in value:
                yield OtherResult(result, is_of_the_text=True)
            case _:
                yield OtherResult(result)


def object_of(result: Any) -> str:
    """The name of the object tag that it is about, if it names one."""
    return str(result.get("to_name", "")) if isinstance(result, dict) else ""


def attached(kept: Any, to_name: str, region: dict[str, Any] | None = None) -> Any:
    """A `detached` result as it is written for a text, or for a region of it."""
    if not isinstance(kept, dict) or "to_name" in kept or not isinstance(kept.get("value"), dict):
        return kept
    if region is None:
        return kept | {"to_name": to_name}
    return kept | {"id": region["id"], "to_name": to_name, "value": without_labels(region) | kept["value"]}
