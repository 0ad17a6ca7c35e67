"""Each column's kind, and its categories or breaks."""
