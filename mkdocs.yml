site_name: pyramid-ner
site_description: A Label Studio ML backend for nested named entities
use_directory_urls: false  # so that the site also opens from a folder
theme:
  name: readthedocs
  highlightjs: false  # which would be loaded from another site
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - For an annotator:
      - annotating.md
  - For a lead:
      - leading.md
      - kinds-of-project.md
      - relations.md
      - concepts.md
      - active-learning.md
      - sources.md
      - review.md
      - decisions.md
      - finishing.md
  - For an operator:
      - connecting.md
      - deployment.md
  - For someone who uses a model:
      - using-a-model.md
      - models.md
      - languages.md
      - files.md
      - writing.md
  - For someone who changes the code:
      - architecture.md
  - Methods:
      - methods.md
      - papers.md
      - benchmarks.md
  - Reference:
      - reference.md
      - glossary.md
