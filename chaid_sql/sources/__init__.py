"""A module for each kind of source, which opens and checks itself."""
