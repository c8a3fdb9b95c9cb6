"""What a project hands over at its end: the data set, and the report on it."""
