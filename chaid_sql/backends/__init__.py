"""A module for each database engine. This is the only code that touches a driver."""
