"""How long things take, beside the peers on the same data and threads."""
