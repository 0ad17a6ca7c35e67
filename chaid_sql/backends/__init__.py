"""A module for each database engine, listed in registry.py. This is the only code that touches a driver."""
