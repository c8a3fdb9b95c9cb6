"""Alembic migrations. A change to `tables.py` needs a new file in `versions/`."""
