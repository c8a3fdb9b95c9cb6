"""The database's tables and queries. The rules that change them are in `projects/`."""
