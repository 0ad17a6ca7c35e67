"""Exit codes, so that a job can tell whose problem a failure is."""

BAD_INPUT = 2
DATABASE_FAILURE = 3
CHECK_FAILED = 4
