"""Learning from annotators, as functions on documents. The server, the workers and `simulate` all run this code."""
