"""A class for each kind of target, and the tests that they use."""
