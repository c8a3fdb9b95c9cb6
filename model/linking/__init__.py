"""From a span to its concept: the vocabulary, the search by n-grams, and the ranking. It needs no torch."""
