"""Relations and per-region choices, between Label Studio's results and our values."""

from dataclasses import replace

import pytest

from pyramid_ner.backend.labelstudio.config import not_served, parse_config
from pyramid_ner.backend.labelstudio.details import detail_results, read_details, written_details
from pyramid_ner.backend.labelstudio.object_tag import tags_in_task
from pyramid_ner.backend.projects.schema import schema_of
from pyramid_ner.model.text import Attribute, Choice, Relation, Span, describe_left_out
from tests.clinic import link
from tests.messages import region

CONFIG = """<View>
  <Relations><Relation value="knows"/><Relation value="likes"/></Relations>
  <Labels name="label" toName="text"><Label value="Person" alias="PER"/><Label value="Town"/></Labels>
  <Text name="text" value="$text"/>
  <Choices name="sure" toName="text" perRegion="true" whenLabelValue="PER">
    <Choice value="Yes" alias="y"/><Choice value="No"/>
  </Choices>
  <Choices name="mood" toName="text" perRegion="true" choice="multiple" value="$moods"><Choice value="glad"/></Choices>
  <Taxonomy name="job" toName="text" perRegion="true">
    <Choice value="Arts" alias="a"><Choice value="Singer"/></Choice>
  </Taxonomy>
  <Choices name="topic" toName="text"><Choice value="news"/></Choices>
</View>"""
ADA, BO, OSLO = SPANS = Span(0, 3, "Person"), Span(8, 10, "Person"), Span(14, 18, "Town")
REGIONS = [region(0, 3, "PER"), region(8, 10, "PER"), region(14, 18, "Town")]


def opened(config=CONFIG, text="Ada met Bo in Oslo", **data):
    return tags_in_task(parse_config(config), data)[0].open(text)


def read(results, shown=None):
    shown = shown or opened()
    details, left_out = read_details(shown, results, shown.to_marked(results)[0])
    return set(details), describe_left_out(left_out)


def write(details, shown=None, spans=SPANS):
    shown = shown or opened()
    return [*(drawn := shown.to_results(spans)), *detail_results(shown, drawn, details)]


def choice(name, kind, *values):
    return REGIONS[0] | {"from_name": name, "type": kind, "value": {"start": 0, "end": 3, kind: list(values)}}


@pytest.mark.parametrize(
    ("direction", "ends"), [("right", [(ADA, BO)]), ("left", [(BO, ADA)]), ("bi", [(ADA, BO), (BO, ADA)])]
)
def test_direction_decides_head_and_tail_wherever_the_relation_stands(direction, ends):
    results = [link("0-3", "8-10", "knows", "likes", direction=direction), *REGIONS]
    assert read(results) == ({Relation(*each, label) for each in ends for label in ("knows", "likes")}, [])


def test_relation_needs_no_label_and_no_relations_tag():
    shown = opened(CONFIG.replace("Relations>", "View>"))
    drawn = {"type": "relation", "from_id": "0-3", "to_id": "8-10", "direction": "right"}
    assert read([*REGIONS, drawn], shown)[0] == read(write([Relation(ADA, BO)], shown), shown)[0] == {Relation(ADA, BO)}


def test_choices_and_paths_are_read_by_alias_or_value_and_whole_task_choices_are_no_attributes():
    topic = {"id": "t", "from_name": "topic", "to_name": "text", "type": "choices", "value": {"choices": ["news"]}}
    for sure, arts in (("y", "a"), ("Yes", "Arts")):
        found = read([*REGIONS, choice("sure", "choices", sure), choice("job", "taxonomy", [arts, "Singer"]), topic])
        attributes = {Attribute(ADA, "sure", "Yes"), Attribute(ADA, "job", "Arts / Singer")}
        assert found == ({*attributes, Choice("topic", "news")}, [])


def test_what_cannot_be_read_is_counted():
    odd = [link("0-3", "gone", "knows"), link("0-3", "8-10", "hates"), choice("sure", "choices", "Maybe"), 7, {}]
    odd += [link("gone", "0-3", "knows"), region(4, 7, "Removed"), link("4-7", "0-3", "knows")]
    assert read([*REGIONS, *odd]) == (
        set(),
        [
            "1 attribute left out: the labeling config has no choice 'Maybe' in 'sure'",
            "3 relations left out: it does not join two spans of the same text",
            "1 relation left out: the labeling config has no relation 'hates'",
        ],
    )


def test_suggestions_use_aliases_and_one_relation_for_a_pair():
    links = [
        Relation(ADA, BO, "knows"),
        Relation(BO, ADA, "knows"),
        *(Relation(BO, OSLO, n) for n in ("knows", "likes")),
    ]
    details = [*links, Attribute(ADA, "sure", "Yes"), Attribute(ADA, "job", "Arts / Singer")]
    ada, _, _, sure, job, *relations = results = write(details)
    position = {"start": 0, "end": 3, "text": "Ada"}
    assert (sure["id"], sure["type"], sure["value"]) == (ada["id"], "choices", position | {"choices": ["y"]})
    assert (job["type"], job["value"]) == ("taxonomy", position | {"taxonomy": [["a", "Singer"]]})
    assert [(each["direction"], each["labels"]) for each in relations] == [
        ("bi", ["knows"]),
        ("right", ["knows", "likes"]),
    ]
    assert read(results)[0] == set(details)


def test_only_what_the_config_and_the_task_allow_is_suggested():
    allowed = [Attribute(ADA, "sure", "No", 0.9), Attribute(BO, "mood", "glad"), Attribute(BO, "mood", "calm")]
    allowed += [Relation(ADA, BO, "likes", 0.9)]
    others = [Attribute(ADA, "sure", "Yes", 0.6), Attribute(OSLO, "sure", "Yes"), Attribute(BO, "mood", "sad")]
    others += [Relation(ADA, BO, "knows", 0.6), Relation(BO, ADA, "hates"), Relation(ADA, Span(4, 7, "Gone"), "likes")]
    shown = opened(CONFIG.replace("<Relations>", '<Relations choice="single">'), moods=[{"value": "calm"}])
    results = write([*others, *allowed], shown)
    assert read(results, shown) == (set(allowed), []) and len(results) == 6


def test_details_keep_their_places_on_a_page():
    shown = opened(CONFIG.replace("<Text ", "<HyperText "), "<p>Ada</p><p>met <b>Bo</b></p>")
    ada, bo = ADA, replace(BO, start=(start := shown.text.index("Bo")), end=start + 2)
    details = {Relation(ada, bo, "knows"), Attribute(bo, "sure", "No")}
    results = write(details, shown, [ada, bo])
    assert results[2]["value"]["globalOffsets"] == {"start": 7, "end": 9} and read(results, shown)[0] == details


def _config(marks, shown, at=""):
    """With a relation, and a per-region taxonomy beside the tag that `marks` spans."""
    choices = '<Choice value="Arts" alias="a"><Choice value="Singer"/></Choice>'
    job = f'<Taxonomy name="job{at}" toName="t{at}" perRegion="true">{choices}</Taxonomy>'
    tags = f'<Repeater on="$turns">{marks}{shown}{job}</Repeater>' if at else marks + shown + job
    return f'<View><Relations><Relation value="knows"/></Relations>{tags}</View>'


TURNS = [{"author": "Kim", "text": "\N{GRINNING FACE} Ada?"}, {"author": "Lee", "text": "Ada met Bo"}]
OTHER_KINDS = {
    "paragraphs": _config(
        '<ParagraphLabels name="l" toName="t"><Label value="Person"/></ParagraphLabels>',
        '<Paragraphs name="t" value="$turns"/>',
    ),
    "repeater": _config(
        '<Labels name="l{{idx}}" toName="t{{idx}}"><Label value="Person"/></Labels>',
        '<Text name="t{{idx}}" value="$turns[{{idx}}].text"/>',
        "{{idx}}",
    ),
    "taxonomy": _config(
        '<Taxonomy name="l" toName="t" labeling="true"><Choice value="Person" alias="P"/></Taxonomy>',
        '<Text name="t" value="$turns[1].text"/>',
    ),
}


@pytest.mark.parametrize("config", OTHER_KINDS.values(), ids=OTHER_KINDS)
def test_details_are_read_back_and_counted_in_each_kind_of_project(config):
    schema, data = schema_of(config, ""), {"turns": TURNS}
    *others, shown = (tag.open(tag.read(data)) for tag in schema.tags_in(data))
    ada, bo = (Span(at := shown.text.index(name), at + len(name), "Person") for name in ("Ada", "Bo"))
    details = {Relation(bo, ada, "knows"), Attribute(ada, shown.tag.attributes[0].control.name, "Arts / Singer")}
    results = write(details, shown, [ada, bo])
    assert read(results, shown) == (details, []) and all(read(results, each) == (set(), []) for each in others)
    assert {schema.current_kind(kind) for kind, *_ in written_details(results)} == {each.kind for each in details}


def test_relations_and_choices_are_not_named_as_unserved():
    assert not_served(CONFIG) == ()


@pytest.mark.parametrize(
    ("when", "is_sent"),
    [("Town,Who, or what", False), ("Who, or what", True), ("Town,PER", True), ("Town, PER", False)],
)
def test_when_label_value_is_read_as_the_editor_reads_it(when, is_sent):
    config = CONFIG.replace('whenLabelValue="PER"', f'whenLabelValue="{when}"')
    shown = opened(config.replace('alias="PER"', 'alias="Who, or what"') if "Who" in when else config)
    sure = Attribute(ADA, "sure", "Yes")
    assert (sure in read(write([sure], shown), shown)[0]) == is_sent


def test_taxonomy_gets_no_more_paths_than_its_max_usages():
    config = CONFIG.replace('name="job"', 'name="job" maxUsages="2"')
    shown = opened(config.replace("</Taxonomy>", '<Choice value="Law"/></Taxonomy>'))
    jobs = [Attribute(ADA, "job", *each) for each in [("Arts", 0.6), ("Arts / Singer", 0.9), ("Law", 0.7)]]
    assert read(write(jobs, shown), shown)[0] == set(jobs[1:])
