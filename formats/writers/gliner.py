"""GLiNER's training data: a JSON list of texts as tokens, with spans by token and relations by span."""

from collections.abc import Iterable, Iterator

from ..entries import Entry, Record, Report
from ..jsonl import encode_list
from .corpus import Corpus
from .fitting import count_other_keys
from .tagging import Tagging, token_ends


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    count_other_keys(corpus.entries, ["relations"], report)
    tagging = Tagging.of(corpus.entries)
    has_relations = any(entry.document.relations for entry in corpus.entries)

    def rows(entries: Iterable[Entry]) -> Iterator[Record]:
        for entry in entries:
            if not (tokens := tagging.tokens(document := entry.document)):
                report.count(entry.place, "text", "left out: blank")
                continue
            words, ends = (
                [document.text[start:end] for start, end in tokens],
                token_ends(sorted(document.spans), tokens),
            )
            row: Record = {"tokenized_text": words, "ner": [[*ends[span], span.label] for span in ends]}
            if has_relations:
                index = {span: at for at, span in enumerate(ends)}
                row["relations"] = [[index[each.head], index[each.tail], each.label] for each in document.relations]
            yield row if " ".join(words) == document.text else row | {"text": document.text}

    return [encode_list(rows(part)) for part in corpus.parts()]
