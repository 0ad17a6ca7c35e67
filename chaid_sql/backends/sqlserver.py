"""SQL Server and Synapse, for which SQL is only written: nothing has been run on them."""

from chaid_sql.backends.base import Engine
from chaid_sql.sql.dialects import Dialect


class SQLServer(Engine):
    dialect = Dialect("tsql")
    aliases = ("sqlserver", "synapse")
