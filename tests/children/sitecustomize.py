"""Run by each process that a test starts. It takes a third off the time that one with torch needs to start and end."""

import atexit
import gc
import importlib.util
import sys

# As in an install without the `flair` extra: transformers imports what comes with it wherever it finds that.
sys.modules.update(dict.fromkeys(["flair", "accelerate"]))

# It does the same with scikit-learn, which linking can still import.
_find_spec = importlib.util.find_spec
importlib.util.find_spec = lambda name, package=None: None if name == "sklearn" else _find_spec(name, package)

# Or Python goes through the million objects of torch or Django again and again, and once more at the end.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
