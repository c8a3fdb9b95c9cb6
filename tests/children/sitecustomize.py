"""Run by each process that a test starts, which thus sees an install without the `flair` extra.

transformers imports scikit-learn, which comes with that extra, wherever it finds it. That takes two seconds a process.
"""

import sys

sys.modules.update(dict.fromkeys(["flair", "sklearn"]))
