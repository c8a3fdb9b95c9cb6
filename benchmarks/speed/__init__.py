"""How long things take, beside the peers on the same data and threads.

Compare only the two sides of one row. The manual's times for training and for tagging in bulk are from a processor
with AVX-512, and the others from one with only AVX2. Each peer is timed once, and with no server.
"""
