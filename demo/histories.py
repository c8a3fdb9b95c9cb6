"""The third project: invented medical histories, with concepts and a choice for the whole text."""

from dataclasses import replace
from pathlib import Path

from pyramid_ner.formats import read_vocabulary
from pyramid_ner.model.text import Document

from .markup import read_lines

LABELLED = 24
VOCABULARY = Path(__file__).with_name("conditions.csv")
CONFIG = """<View>
  <Labels name="label" toName="text"><Label value="Condition" background="#b03ad1"/></Labels>
  <Text name="text" value="$text" granularity="word" showLabels="true"/>
  <TextArea name="concept" toName="text" perRegion="true" displayMode="region-list" editable="true"
            maxSubmissions="1" placeholder="An id or a name"/>
  <Header value="Whom is it about?" size="5"/>
  <Choices name="about" toName="text" showInline="true"><Choice value="patient"/><Choice value="family"/></Choices>
  <Style>.lsf-htx-richtext { font-size: 17px; line-height: 3 }</Style>
</View>"""


def samples() -> list[Document]:
    names = {each.id: each.name for each in read_vocabulary(VOCABULARY)}
    documents = read_lines(Path(__file__).with_name("histories.txt"), {"C": "Condition"})
    return [replace(each, links=tuple(replace(at, name=names[at.concept]) for at in each.links)) for each in documents]
