"""The rules of a project: what an event changes, which job is due, and which version serves."""
