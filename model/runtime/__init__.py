"""Running a trained model: the `Tagger`, its folder on disk, and the windows and cells in which it reads a text."""
