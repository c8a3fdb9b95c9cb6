"""The tools that we compare with. Each `train` returns a function from texts to their spans."""
