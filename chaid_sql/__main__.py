"""Run the command as ``python -m chaid_sql``."""

from chaid_sql.cli import main

main()
