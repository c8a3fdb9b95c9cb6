"""The spaCy pipeline component `pyramid_ner`, which fills `doc.spans`.

spaCy imports this module for every pipeline, through an entry point. So the model's code is imported only on use.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import minibatch

from .atomic import replacing
from .errors import PyramidError
from .text import Span

if TYPE_CHECKING:
    from .runtime.tagger import Tagger

_INHERITED = "tag", "pos", "ent_type", "ent_kb_id", "ent_id"  # by the pieces of a token


class SpanTagger:
    """Puts a model's spans in a span group, with their `scores` among its `attrs`, as spaCy's own `spancat` does.

    A span's concept is its `kb_id`.
    """

    def __init__(self, folder: Path | None, spans_key: str, device: str | None) -> None:
        self.folder, self.spans_key, self.device = folder, spans_key, device

    @cached_property
    def tagger(self) -> "Tagger":
        """Not loaded when the component is made, as `spacy.load` makes it before it says where the saved copy is."""
        from .runtime.tagger import Tagger

        if self.folder is None:
            raise PyramidError('name a model folder: nlp.add_pipe("pyramid_ner", config={"model": "my-model"})')
        return Tagger.load(self.folder, self.device)

    @property
    def labels(self) -> tuple[str, ...]:
        """`spacy.load` asks for them too early, when the folder in its config may be gone."""
        from .runtime.folder import read_folder

        try:
            classes = read_folder(self.folder)[0].tags if self.folder else []
        except PyramidError:
            classes = []
        return tuple(sorted({label for each in classes for label in each.labels}))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc, spans in zip(batch, self.tagger.predict(doc.text for doc in batch), strict=True):
                _split_tokens(doc, spans)
                links = self.tagger.linking.links(doc.text, spans) if self.tagger.linking else []
                concepts = {each.span: each.concept for each in links}
                found = [doc.char_span(span.start, span.end, span.label, concepts.get(span, "")) for span in spans]
                scores = [span.score for span in spans]
                doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, spans=found, attrs={"scores": scores})
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """With the encoders, so that the pipeline needs nothing else."""
        with replacing(Path(path).resolve()) as new:
            self.tagger.export(new)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        from .runtime.tagger import Tagger

        self.folder, self.tagger = Path(path).resolve(), Tagger.load(path, self.device)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Another process loads the folder for itself."""
        return {name: value for name, value in vars(self).items() if name != "tagger"}


@Language.factory(
    "pyramid_ner",
    default_config={"model": None, "spans_key": "sc", "device": None},
    assigns=["doc.spans"],
    retokenizes=True,
)
def make_component(nlp: Language, name: str, model: str | None, spans_key: str, device: str | None) -> SpanTagger:
    return SpanTagger(Path(model).resolve() if model else None, spans_key, device)


def _split_tokens(doc: Doc, spans: Sequence[Span]) -> None:
    """Split each token inside which a span starts or ends, as spaCy's spans are whole tokens.

    spaCy would leave other tokens' annotations on the pieces, and the span groups on the wrong tokens.
    """
    edges = {edge for span in spans for edge in (span.start, span.end)}
    cuts = {
        token: inside for token in doc if (inside := [at for at in range(1, len(token)) if token.idx + at in edges])
    }
    if not cuts:
        return
    is_parsed, has_sentences, has_morphology = map(doc.has_annotation, ("DEP", "SENT_START", "MORPH"))
    groups = {
        key: [(s.start_char, s.end_char, s.label, s.kb_id, s.id) for s in each] for key, each in doc.spans.items()
    }
    new_starts = {token.idx + at for token, inside in cuts.items() for at in inside}
    with doc.retokenize() as retokenizer:
        for token, inside in cuts.items():
            pieces = [token.text[start:end] for start, end in pairwise([0, *inside, len(token)])]
            attrs = {name.upper(): [getattr(token, name)] * len(pieces) for name in _INHERITED}
            attrs |= {"MORPH": [str(token.morph)] * len(pieces)} if has_morphology else {}
            heads = [(token, index) for index in range(len(pieces))]
            if is_parsed:  # the first piece takes the token's place in the tree
                heads = [(token.head, 0), *[(token, 0)] * len(inside)]
                attrs["DEP"] = [token.dep_, *["dep"] * len(inside)]
            retokenizer.split(token, pieces, heads, attrs)
    for token in doc if has_sentences and not is_parsed else ():
        if token.idx in new_starts:
            token.is_sent_start = False
    for key, ranges in groups.items():
        for index, (start, end, label, kb_id, id_) in enumerate(ranges):
            doc.spans[key][index] = doc.char_span(start, end, label, kb_id, span_id=id_)
