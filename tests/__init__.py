import gc

gc.set_threshold(50_000)  # before torch is imported, and for the same reason as in `children/sitecustomize.py`
