"""Exit codes, so that a job can tell whose problem a failure is."""

OUTPUT_LOST = 1
BAD_INPUT = 2
DATABASE_FAILURE = 3
CHECK_FAILED = 4
