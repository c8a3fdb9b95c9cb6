"""One module for each screen of a project, with what it shows and what its buttons do."""
