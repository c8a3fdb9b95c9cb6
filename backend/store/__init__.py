"""The database, which is the truth about projects, annotations, versions and what is due."""
