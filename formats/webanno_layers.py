"""Which columns of a WebAnno file hold the labels of spans and relations, and the spans' concepts.

A layer's label is its feature with a usual name, such as `value`, or its only one. `--columns 3,FEATURE` names another.
"""

import re
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from .entries import Place, Report

SPANS, CHAINS, RELATIONS = "#T_SP", "#T_CH", "#T_RL"  # how the lines that declare layers begin

_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core."  # parts of speech, lemmas and the like
_BASE = "BT_"  # before the name of the layer whose spans a relation layer joins
_CONCEPT = "identifier"  # the feature in which INCEpTION links a span to a knowledge base
_is_label_name = re.compile(
    r"value|labels?|tag|type|kind|category|class|(entity|relation)(_?type)?", re.IGNORECASE
).fullmatch


class Feature(NamedTuple):
    layer: str
    name: str  # empty if the layer has no features
    sort: str  # of the layer

    @property
    def layer_name(self) -> str:
        return self.layer.rpartition(".")[2]


class RelationColumns(NamedTuple):
    label: int | None  # None if the layer has no features
    heads: int  # in the row of a tail's first token, it has the number of each head's first token
    spans: int  # of the labels of the spans that it joins


class Columns(NamedTuple):
    spans: dict[int, int | None]  # each column of labels, with that of its concepts
    relations: list[RelationColumns]


def chosen_columns(
    whole: Place, features: Mapping[int, Feature], values: Mapping[int, Set[str]], wanted: Sequence[str], report: Report
) -> Columns:
    """`values` are those in each column, where `*` stands for none. `wanted` are named by `--columns`."""
    named = [index for index, each in features.items() if each.name in wanted or str(index + 1) in wanted]
    if len(named) < len(wanted):
        names = _listed(features, [*features], ", ")
        raise whole.error(f"--columns names the words' column, 3, and then some of these: {names:.300}")
    used = {index for index in features if values[index] - {"*"}}
    columns, layers = Columns({}, []), dict[str, list[int]]()
    for index, feature in features.items():  # those of relations come last
        layers.setdefault(feature.layer, []).append(index)

    def likeliest(own: list[int]) -> list[int]:
        by_name = [index for index in own if _is_label_name(features[index].name)]
        filled = [index for index in own if index in used]
        return [index for index in by_name if index in used] or by_name[:1] or filled or own[:1]

    def doubt(first: Feature, rivals: list[int]) -> str:
        cure = f"name them as in --columns 3,{rivals[0] + 1}"
        return f"the labels of {first.layer_name:.60} may be in column {_listed(features, rivals, ' or ')}; {cure}"

    spans_are_named = any(features[index].sort != RELATIONS for index in named)
    for own in layers.values():
        first, chosen = features[own[0]], [index for index in own if index in named]
        bases = [index for index in columns.spans if _BASE + features[index].layer == features[own[-1]].name]
        if first.sort == RELATIONS and bases:
            labels = chosen[:1] or likeliest(own[:-1])
            if len(labels) > 1:
                report.count(whole, "layer", f"left out: {doubt(first, labels)}")
                continue
            columns.relations.append(RelationColumns(next(iter(labels), None), own[-1], bases[0]))
            taken = {*labels, own[-1]}
        elif first.sort != RELATIONS and (chosen or (_marks_entities(first) and not spans_are_named)):
            labels = chosen or likeliest(own)
            if len(labels) > 1 and not chosen:
                raise whole.error(doubt(first, labels))
            concepts = [index for index in own if features[index].name == _CONCEPT and index not in labels]
            columns.spans.update(dict.fromkeys(labels, next(iter(concepts), None)))
            taken = {*labels, *concepts}
        else:
            if values[own[0]] and not spans_are_named:
                report.count(whole, "layer", f"left out: {first.layer_name:.60} does not mark entities")
            continue
        for index in sorted(used.intersection(own) - taken):
            report.count(whole, "feature", f"of {first.layer_name:.60} left out: {features[index].name:.60}")
    return columns


def _marks_entities(feature: Feature) -> bool:
    return feature.sort == SPANS and (not feature.layer.startswith(_BUILT_IN) or feature.layer_name == "NamedEntity")


def _listed(features: Mapping[int, Feature], indexes: Sequence[int], between: str) -> str:
    return between.join(f"{index + 1} ({features[index].name})" for index in indexes)
