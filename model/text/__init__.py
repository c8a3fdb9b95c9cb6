"""Plain values: spans, documents, tokens, phrases and scores. Nothing here imports torch."""
