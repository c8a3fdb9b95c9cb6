"""The `pyramid-ner` command. Heavy libraries are imported inside the commands that need them."""
