"""What is suggested to an annotator: the sources of spans, and how their spans are combined."""
