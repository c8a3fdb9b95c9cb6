"""The web pages on which a lead runs a project. Like the commands, they only call the rest."""
