"""Reading and writing files of documents. `registry.py` lists the formats."""
