"""The most that a request may hold. Each is above what Label Studio really sends."""

BODY_BYTES = 128 * 2**20  # a batch of 5,000 tasks of 25,000 characters
JSON_VALUES = 4_000_000  # parsed, each takes up to 200 bytes however short it is in the body
JSON_DEPTH = 100
TASKS = 50_000
TEXT_CHARACTERS = 1_000_000
HTML_CHARACTERS = 4_000_000
HTML_TAG_LEVELS = 2_000_000  # each tag counts 10, and 1 for each that it lies in
HTML_ATTRIBUTES = 1_000  # of one tag. Each takes a kilobyte while the tag is read
CONFIG_CHARACTERS = 1_000_000
XML_DEPTH = 100
LABELS = 2_000
TEXTS_IN_A_TASK = 1_000
OPTIONS_CHARACTERS = 100_000
