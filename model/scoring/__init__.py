"""From proposed spans to the ones that are shown: their features, the scorer and the decoder. It needs no torch."""
