"""Reading a dbt project's models, and writing a tree into one."""
