"""The largest inputs accepted. Each is far above real use, and is checked before the work that it would swamp."""

MAX_PREDICTORS = 2000
MAX_CLASSES = 200
MAX_CATEGORIES = 1000
MAX_BINS = 1000
MAX_DEPTH = 50
MAX_FOLDS = 25
# Nodes x categories x classes in one level; each takes a few doubles in memory.
MAX_LEVEL_CELLS = 50_000_000
# Fourth powers of a continuous target must fit in a double.
MAX_MAGNITUDE = 1e60
