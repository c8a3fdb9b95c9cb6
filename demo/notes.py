"""The second project: invented clinical notes, with relations and an attribute."""

from pathlib import Path

from pyramid_ner.model.text import Document

from .markup import read_lines

LABELLED = 44
CONFIG = """<View>
  <Labels name="label" toName="text">
    <Label value="Drug" background="#2f6fde"/>
    <Label value="Symptom" background="#e08a00"/>
  </Labels>
  <Relations>
    <Relation value="causes"/>
    <Relation value="treats"/>
  </Relations>
  <Text name="text" value="$text" granularity="word" showLabels="true"/>
  <View visibleWhen="region-selected" whenLabelValue="Symptom">
    <Labels name="polarity" toName="text" perRegion="true"><Label value="negated" background="#d1342f"/></Labels>
  </View>
  <Style>.lsf-htx-richtext { font-size: 17px; line-height: 3; padding-top: 40px }</Style>
</View>"""


def samples() -> list[Document]:
    return read_lines(Path(__file__).with_name("notes.txt"), {"D": "Drug", "S": "Symptom"})
