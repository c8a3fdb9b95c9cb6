"""CoNLL columns: a token on each line, a column of BIO tags for each nesting level, a blank line after each text."""

import re

from ..entries import Report
from .corpus import Corpus
from .fitting import count_other_keys, label_uses, one_word, respelt
from .tagging import tagged

# Tokens that are cut at their signs: CoNLL's own mark, and what a spreadsheet would run.
_UNSAFE = re.compile(r'-DOCSTART-|"*(=|[-+@].*[(|!])')
_UNSAFE_IN_A_TABLE = re.compile(r'(.*[,;])?"*[-=+@]')  # or would try to work out, such as -LRB- or @name


def write(corpus: Corpus, report: Report) -> list[bytes]:
    count_other_keys(corpus.entries, (), report)
    documents = [entry.document for entry in corpus.entries]
    names = respelt(label_uses(corpus.entries), one_word, "a label must be one word", report)
    unsafe, blocks = _UNSAFE_IN_A_TABLE if corpus.suffix in (".tsv", ".csv") else _UNSAFE, []
    for entry, (words, levels) in zip(corpus.entries, tagged(documents, names, unsafe), strict=True):
        if not words:
            report.count(entry.place, "text", "left out: blank")
        elif " ".join(words) != entry.record["text"]:
            report.count(entry.place, "text", "written as tokens, without the original spacing")
        blocks.append("".join("\t".join(row) + "\n" for row in zip(words, *levels, strict=True)) + "\n" * bool(words))
    return ["".join(part).encode() for part in corpus.divided(blocks)]
