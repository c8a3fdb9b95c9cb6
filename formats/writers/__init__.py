"""Writing documents for other tools. `registry.py` lists the formats."""
