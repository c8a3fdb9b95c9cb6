"""Finding out why a project gets no suggestions."""
