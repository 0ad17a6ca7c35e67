-- Put a finished draft in place of the table that score() was asked to replace.
ALTER TABLE :table RENAME TO :new
