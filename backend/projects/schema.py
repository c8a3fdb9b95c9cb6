"""How a project's stored annotations are read under today's labeling config and extra params."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from ...model import constants
from ...model.cache import digest
from ...model.learning.builder import Preferences
from ...model.learning.consensus import ConceptRuling, Decisions
from ...model.learning.vote import one_each
from ...model.linking.typed_names import ids_by_name
from ...model.linking.vocabulary import Vocabulary
from ...model.text import Document, Span
from ...model.text.decisions import PhraseRules, Ruling
from ...model.text.spans import concept_kind, sort_of
from ..labelstudio.config import parse_config
from ..labelstudio.details import choices_in, current_kind, possible_kinds, read_details
from ..labelstudio.labels import Label
from ..labelstudio.object_tag import Config, ObjectTag, tags_in_task
from ..labelstudio.options import Options, parse_options
from ..labelstudio.other_results import object_of
from ..labelstudio.results import count_spans
from ..labelstudio.task_data import UnreadableTaskError
from ..labelstudio.text_object import TextObject
from ..labelstudio.validation import may_fail_the_check
from ..limits import TEXT_CHARACTERS
from ..store import DecisionRow, LabelledTask, ProjectRow, Submission
from .history import changed_ranges
from .labelled_text import LabelledText


@dataclass(frozen=True)
class LabelSchema:
    """A project's texts and labels, with the extra params that rename and hide labels."""

    config: Config
    options: Options
    task_labels: tuple[Label, ...] = ()  # all that tasks have been seen to offer
    vocabulary: str = ""  # its fingerprint, if the project has one
    _unknown: dict[tuple[str | None, str], frozenset[str]] = field(default_factory=dict, compare=False, init=False)

    @staticmethod
    def of(project: ProjectRow, xml: str | None = None) -> "LabelSchema":
        return schema_of(xml or project.label_config, project.options, project.task_labels, project.vocabulary)

    def tags_in(self, data: Any) -> list[ObjectTag]:
        """The object tags as a task with this data shows them."""
        return tags_in_task(self.config, data, self.options.rename)

    @cached_property
    def labels(self) -> dict[str, Label]:
        listed = {label.name: label for tag in self.config for label in tag.labels}
        return listed | {name: label for name, label in self._of_tasks.items() if name not in listed}

    @cached_property
    def hints(self) -> dict[str, str]:
        return {name: label.hint for name, label in self.labels.items()}

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether tasks bring labels of their own."""
        return any(tag.is_dynamic for tag in self.config)

    @cached_property
    def may_fail_the_check(self) -> bool:
        return may_fail_the_check(self.config)

    @cached_property
    def _of_tasks(self) -> dict[str, Label]:
        named = ((self.options.rename(label.name), label) for label in self.task_labels if self.is_dynamic)
        return {name: replace(label, name=name) for name, label in named}

    @cached_property
    def ways(self) -> dict[str, str]:
        """Every way to write a label, with its name."""
        labels = reversed(self.labels.values())
        ways = {
            way: each.name for each in labels for way in (each.value, each.alias, f"{each.tag}/{each.value}") if way
        }
        return {name: name for name in self.labels} | ways | {name: name for name in self.labels}

    def current_name(self, name: str) -> str | None:
        """What an old label is called now, or None if it is gone. "Place" may have become "Town" or "label2/Place"."""
        tag, _, value = name.partition("/")
        rename = self.options.rename
        known = self.ways.get(rename(name)) or self.ways.get(f"{tag}/{rename(value)}")
        return known or (rename(name) if self.is_dynamic else None)  # a task may bring it

    def current_kind(self, kind: str) -> str:
        if sort_of(kind) == "concept":
            return concept_kind(self.current_name(label := kind.partition(": ")[2]) or label)
        return current_kind(self.config, kind, self.options.rename)

    @cached_property
    def preferences(self) -> Preferences:
        options, kinds = self.options, possible_kinds(self.config)
        own = options.thresholds | dict.fromkeys(options.hide_labels, math.inf)
        thresholds = {name: at for old, at in own.items() if (name := self.current_name(old))}
        threshold = options.threshold or constants.THRESHOLD
        return Preferences(self.current_name, threshold, thresholds, options.nesting, kinds)

    def read(
        self,
        tasks: Iterable[LabelledTask],
        left_out: Counter[str] | None = None,
        file: Callable[[str], str | None] = lambda url: None,
        longest: float = TEXT_CHARACTERS,
        ids: Mapping[str, str] | None = None,
    ) -> list[LabelledText]:
        """Each labelled text. `left_out` counts unreadable spans by reason; `file` gives texts that are not stored.

        `ids` are those that typed names stand for. By default they are found among these tasks.
        """
        left_out = Counter() if left_out is None else left_out
        texts, ignored = [], self.options.leave_out_annotators
        for task in tasks:
            heard = [s for s in task.submissions if s.annotator not in ignored or (s.ground_truth and s.submitted)]
            counted = [(each, count_spans(each.result)) for each in one_each(heard)]
            spans = sum((counts for _, counts in counted), Counter[str]())  # by object tag
            try:
                tags = self.tags_in(task.data)
            except UnreadableTaskError as error:
                left_out[str(error)] += spans.total()
                continue
            if strays := spans.keys() - {tag.name for tag in tags}:
                left_out["on a Text tag that the labeling config lacks"] += sum(spans[name] for name in strays)
            for tag in tags:
                # An annotation says nothing of a text that was added to the config later.
                readers = [s for s, on in counted if on[tag.name] or _was_shown(tag, s)]
                try:
                    if readers:
                        shown = open_stored(tag, task, file, longest)
                        annotations = [
                            (each, self._document(shown, each, left_out, task.vocabulary)) for each in readers
                        ]
                        text = LabelledText(
                            task.id, tag.name, shown.text, annotations, self._not_chosen[tag.listed_name]
                        )
                        texts.append(
                            self._with_decisions(text._replace(reading=task.readings.get(text.key)), task, shown)
                        )
                except UnreadableTaskError as error:
                    left_out.update({str(error): spans[tag.name]} if spans[tag.name] else {})
        if ids := self.ids_in(texts) if ids is None else ids:
            texts = [text.with_ids(ids) for text in texts]
        unasked = self.unasked_in(texts)
        return [text.with_unasked(unasked) if text.not_chosen or any(unasked.values()) else text for text in texts]

    @cached_property
    def has_typed_names(self) -> bool:
        """Whether it has concepts, and no vocabulary to name them."""
        return not self.vocabulary and any(tag.concepts for tag in self.config)

    def ids_in(self, texts: Iterable[LabelledText]) -> dict[str, str]:
        """The id that each name stands for, if it was typed alone."""
        return ids_by_name({each for text in texts for each in text.typed}) if self.has_typed_names else {}

    def ids_of(self, tasks: Iterable[LabelledTask]) -> dict[str, str]:
        """The same for tasks, which are read one at a time."""
        return self.ids_in(text for task in tasks for text in self.read([task], longest=math.inf, ids={}))

    @cached_property
    def _not_chosen(self) -> dict[str, dict[str, frozenset[str]]]:
        """By object tag, its `LabelledText.not_chosen`: the choices for other texts, and those that are required."""
        whole = [(tag, each) for tag in self.config for each in tag.attributes if not each.is_per_region]
        return {
            tag.listed_name: {
                each.control.name: frozenset(map(each.kind_of, each.by_value))
                for owner, each in whole
                if owner is not tag or each.is_required
            }
            for tag in self.config
        }

    def _with_decisions(self, text: LabelledText, task: LabelledTask, shown: TextObject) -> LabelledText:
        """A decision on a place lapses if the text changes."""
        own = (row for row in task.places if (row.content["key"], row.content["text"]) == (text.key, digest(text.text)))
        places, concepts = list[Ruling](), list[ConceptRuling]()
        for row, ruling in ((row, self._ruling(row)) for row in own):
            if ruling and ruling.wanted and "concept" in (content := row.content):
                concepts.append(
                    ConceptRuling(ruling.wanted, content["concept"], frozenset(content["concepts"]), row.id)
                )
            elif ruling:
                places.append(ruling)
        decisions = Decisions(self._renamed(task.phrases), places, concepts)
        if not decisions:
            return text

        changes = {each.id: changed_ranges(each.changes, shown) for each in task.submissions}
        return text._replace(decisions=decisions, changes=changes)

    @cached_property
    def _renamed(self) -> Callable[[PhraseRules], PhraseRules]:
        """Tasks that are read together share their rules."""
        return lru_cache(1)(lambda rules: rules.renamed(self.current_name))

    def _ruling(self, row: DecisionRow) -> Ruling | None:
        """None if the label that it gives is gone."""
        wanted, others = row.content["wanted"], row.content["others"]
        spans = [Span(**each | {"label": self.current_name(each["label"]) or ""}) for each in (wanted, *others) if each]
        if wanted and not spans[0].label:
            return None
        return Ruling(spans[0].start, spans[0].end, frozenset(spans), spans[0] if wanted else None, row.id, row.made_at)

    def unasked_in(self, texts: Iterable[LabelledText]) -> dict[str | None, frozenset[str]]:
        """A kind of detail is `unasked` in work done under a config that did not list it, unless someone used it then.

        Only use tells of a relation without a label, of a task's own choices, and of work whose config is not known.
        """
        asked: dict[str | None, set[str]] = {}
        used = set[str]()
        for each, document in (pair for text in texts for pair in text.annotations):
            if each.offer_id not in asked:
                then = (each.offered or {}).get("", {})
                asked[each.offer_id] = {*map(self.current_kind, (*then, *then.values()))}
            used |= (kinds := {detail.kind for detail in document.details})
            asked[each.offer_id] |= kinds
        return {offer: frozenset(used - kinds) for offer, kinds in asked.items()}

    def _document(
        self, shown: TextObject, submission: Submission, left_out: Counter[str], vocabulary: Vocabulary | None
    ) -> Document:
        """A label that the task lacks, or that the config lacked when the annotation was made, is `unknown` in it."""
        tag, rename, offer = shown.tag, self.options.rename, submission.offered or {}
        offered = offer.get(tag.listed_name, {})
        marked, unmapped = shown.to_marked(submission.result, lambda written: rename(offered.get(written, written)))
        details, unmapped_details = read_details(shown, submission.result, marked, rename, offer.get(""), vocabulary)
        spans = [span for _, span in marked]
        left_out.update(unmapped + unmapped_details)
        if (key := (submission.offer_id, tag.listed_name)) not in self._unknown:
            known = {rename(value) for value in offered.values()}
            (listed,) = (each.labels for each in self.config if each.listed_name == tag.listed_name)
            is_told = tag.listed_name in offer
            lacking = (label for label in listed if is_told and known.isdisjoint((label.value, label.name)))
            self._unknown[key] = frozenset(label.name for label in lacking)
        unknown, used = self._unknown[key], {span.label for span in spans}
        if tag.is_dynamic:
            unknown = self._all_but(frozenset(tag.by_name), unknown)
        elif not tag.controls:  # it takes only choices
            unknown = frozenset(self.labels)
        document = Document(shown.text, tuple(spans), unknown if unknown.isdisjoint(used) else unknown - used)
        return document.with_details(details) if details else document

    @cached_property
    def _all_but(self) -> Callable[[frozenset[str], frozenset[str]], frozenset[str]]:
        """The tasks' labels but those offered, and some others. Tasks with the same labels share one set."""
        return lru_cache(256)(lambda offered, others: others.union(self._of_tasks.keys() - offered))


def _was_shown(tag: ObjectTag, submission: Submission) -> bool:
    if not submission.offered or tag.listed_name in submission.offered:
        return True
    return any(object_of(result) == tag.name for result, _ in choices_in(submission.result))


def open_stored(tag: ObjectTag, task: LabelledTask, file: Callable[[str], str | None], longest: float) -> TextObject:
    content = tag.read(task.data)
    if content is not None and tag.is_url:
        content = task.files.get(content, None) or file(content)
    if content is None:
        what = "the file was not fetched for" if tag.is_url else "no text in"
        raise UnreadableTaskError(f"{what} the task's data field {tag.listed_field!r}")
    if len((shown := tag.open(content)).text) > longest:
        raise UnreadableTaskError(f"in a text of more than {longest:,} characters")
    return shown


@lru_cache(maxsize=64)
def schema_of(xml: str, options: str, task_labels: str = "{}", vocabulary: str = "") -> LabelSchema:
    seen = tuple(Label(name, *fields) for name, fields in json.loads(task_labels).items())
    return LabelSchema(parse_config(xml, bool(vocabulary)), parse_options(options), seen, vocabulary)
