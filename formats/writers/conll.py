"""CoNLL columns: a token on each line, a column of BIO tags for each nesting level, a blank line after each text.

Flair reads a split with two levels as `ColumnCorpus("corpus", {0: "text", 1: "ner", 2: "inner"})`.
"""

import re
from collections.abc import Iterator

from ..entries import Entry, Report
from .corpus import Corpus
from .fitting import count_other_keys, label_uses, one_word, respelt
from .tagging import Tagging, count_respaced

# Tokens that are cut at their signs: CoNLL's own mark, and what a spreadsheet would run.
_UNSAFE = re.compile(r'-DOCSTART-|"*(=|[-+@].*[(|!])')
_UNSAFE_IN_A_TABLE = re.compile(r'(.*[,;])?"*[-=+@]')  # or would try to work out, such as -LRB- or @name


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    count_other_keys(corpus.entries, (), report)
    names = respelt(label_uses(corpus.entries), one_word, "a label must be one word", report)
    tagging = Tagging.of(corpus.entries, names, _UNSAFE_IN_A_TABLE if corpus.suffix in (".tsv", ".csv") else _UNSAFE)

    def block(entry: Entry) -> bytes:
        words, levels = tagging.tagged(entry.document)
        count_respaced(entry, words, report)
        lines = "".join("\t".join(row) + "\n" for row in zip(words, *levels, strict=True))
        return f"{lines}\n".encode() if words else b""

    return [map(block, part) for part in corpus.parts()]
