"""The jobs, and the loop that runs them."""
