"""The explorer: a local page on which a tree is edited by hand, over a live connection."""
