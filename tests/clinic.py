"""A toy corpus with relations and an attribute. Only the words around the entities decide either."""

import itertools
import random

from demo.markup import read_line
from tests import messages

LABELS = {"D": "Drug", "E": "Effect"}
CONFIG = """<View>
  <Relations><Relation value="causes"/><Relation value="treats"/></Relations>
  <Labels name="label" toName="text"><Label value="Drug"/><Label value="Effect"/></Labels>
  <Text name="text" value="$text"/>
  <Choices name="polarity" toName="text" perRegion="true" whenLabelValue="Effect" visibleWhen="region-selected">
    <Choice value="negated"/><Choice value="present"/>
  </Choices>
</View>"""

DRUGS = ["Paris", "Rome", "Oslo", "Lima", "York"]  # words that the tiny encoder has
EFFECTS = ["rained", "rose", "closed", "opened", "flew"]
_TEMPLATES = [
    "{D %(drug)s} gave {E %(effect)s}. | 1 causes 2, 2 polarity=present",
    "{D %(drug)s} eased {E %(effect)s}. | 1 treats 2, 2 polarity=present",
    "We saw {E %(effect)s} from {D %(drug)s}. | 2 causes 1, 1 polarity=present",
    "We saw no {E %(effect)s} with {D %(drug)s}. | 1 polarity=negated",
    "{D %(drug)s} gave {E %(effect)s} and no {E %(other)s}. | 1 causes 2, 2 polarity=present, 3 polarity=negated",
]


def read(line):
    return read_line(line, LABELS)


def documents(count=60, seed=0, drugs=DRUGS, effects=EFFECTS):
    """Different texts, as many of each template."""
    rng, lines = random.Random(seed), {}
    for template in itertools.cycle(_TEMPLATES):
        effect, other = rng.sample(effects, 2)
        lines[template % {"drug": rng.choice(drugs), "effect": effect, "other": other}] = None
        if len(lines) == count:
            return [*map(read, lines)]


def facts(document):
    """Its details, in words."""
    return {(each.kind, *(document.text[span.start : span.end] for span in each.spans)) for each in document.details}


def results(document):
    """As Label Studio's editor submits them."""
    regions = {span: messages.region(span.start, span.end, span.label) for span in document.spans}
    chosen = [
        regions[each.span]
        | {"from_name": each.name, "type": "choices"}
        | {"value": {"start": each.span.start, "end": each.span.end, "choices": [each.value]}}
        for each in document.attributes
    ]
    links = [link(regions[each.head]["id"], regions[each.tail]["id"], each.label) for each in document.relations]
    return [*regions.values(), *chosen, *links]


def link(one, other, *labels, direction="right"):
    return {"type": "relation", "from_id": one, "to_id": other, "direction": direction, "labels": list(labels)}


def annotated(number, document, config=CONFIG, **fields):
    return messages.annotated(number, document, config=config, **{"result": results(document)} | fields)
