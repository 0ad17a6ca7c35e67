"""Work that needs the database: profile a source, tabulate a level, grow, evaluate, score and edit."""
