"""The pieces of SQL that code, route and total rows. An engine's module overrides those that it can do faster."""
