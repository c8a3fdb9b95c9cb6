"""Writing documents for other tools. `registry.py` lists the formats, and `output.py` has the steps that all share."""
