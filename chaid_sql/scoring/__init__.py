"""Apply a tree to rows: score, evaluate and predict."""
