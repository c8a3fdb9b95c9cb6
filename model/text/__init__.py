"""Plain values: spans and their details, documents, tokens, phrases and scores. Nothing here imports torch."""

from .cuts import NO_CUTS, Affixes, Cuts, cuts_words, learn_cuts, marked_in
from .phrases import Phrase, PhraseSet, Range, TokenizedText, tokenized
from .scores import Evaluation, Score, evaluate, evaluate_documents, with_interval
from .spans import Attribute, Choice, Detail, Document, Link, Relation, Span, Weight, crossing, describe_left_out
from .tokens import Token, segment, tokenize, trim, trimmed_details, trimmed_spans, well_formed
