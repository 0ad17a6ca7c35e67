"""What runs the SQL of the warehouses that cannot be run here. None of these is the real thing."""

import json
import os
import re
from datetime import date, timedelta
from functools import partial

import pyarrow as pa

from tests.engines.backends import PORTS, Backend, Postgres, Spark, Trino, needs, rows

_TEMPORAL = ("date32[day]", "timestamp[us]", "timestamp[us, tz=UTC]", "time64[us]")


class Redshift(Postgres):
    """PostgreSQL, reading backslashes as Redshift does, and given the functions that only Redshift has."""

    dialect = told = "redshift"

    def __init__(self, folder):
        super().__init__(folder)
        self.run("DROP SCHEMA IF EXISTS redshift CASCADE; CREATE SCHEMA redshift; SET search_path = redshift")
        self.run("CREATE FUNCTION strtol(text, int) RETURNS bigint RETURN ('x' || lpad($1, 16, '0'))::bit(64)::bigint")
        self.run("SET standard_conforming_strings = off; SET escape_string_warning = off")

    def tables(self):
        return {row[0] for row in self.run("SELECT tablename FROM pg_tables WHERE schemaname = 'redshift'")}


class Athena(Trino):
    """Athena's engine is a fork of Trino."""

    dialect = told = "athena"


class Databricks(Spark):
    dialect = told = "databricks"

    def close(self):
        """The session is the Spark tests' too."""


class Snowflake(Backend):
    """Snowflake's own connector, talking to fakesnow, which translates each statement for DuckDB."""

    dialect = "snowflake"
    types = Backend.types | {"timestamp[us]": "TIMESTAMP_NTZ", "timestamp[us, tz=UTC]": "TIMESTAMP_TZ"}
    lacks = ("float", "not finite")

    def __init__(self, folder):
        # Otherwise the connector looks for each cloud's metadata server.
        os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
        self.conn = needs("snowflake.connector", "snowflake").connect(
            **{"host": "127.0.0.1", "port": PORTS["snowflake"], "protocol": "http", "account": "fakesnow"},
            **{"user": "fake", "password": "snow", "database": "db", "schema": "public", "disable_ocsp_checks": True},
            session_parameters={"CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False},
            platform_detection_timeout_seconds=0,
        )

        class Cursor(type(self.conn.cursor())):
            def execute(self, sql):
                """fakesnow lacks this function."""
                return super().execute(sql.replace("CURRENT_TRANSACTION()", "NULL"))

        self.conn.cursor = partial(self.conn.cursor, Cursor)

    def tables(self):
        return {row[1].lower() for row in self.run("SHOW TABLES")}


class BigQuery(Backend):
    """Google's own client, with no credentials, whose requests are answered here by ZetaSQL's reference evaluator."""

    dialect, quote = "bigquery", "`"
    lacks = (*_TEMPORAL, "float", "decimal128(12, 2)")

    def __init__(self, folder):
        self.api, self.kinds = needs("zetasql.api"), needs("zetasql.types")
        self.language = self.kinds.LanguageOptions.maximum_features()
        self.language.product_mode = self.kinds.ProductMode.PRODUCT_EXTERNAL
        self.held, self.jobs, self.is_mtls = {}, {}, False
        anonymous = needs("google.auth.credentials").AnonymousCredentials()
        self.conn = needs("google.cloud.bigquery").Client("project", anonymous, _http=self)

    def name(self, column):
        return re.sub(r'[."]', lambda match: f"_{ord(match[0])}_", column)

    def load(self, name, table):
        self.held[name] = table

    def tables(self):
        return set(self.held)

    def run(self, sql):
        return rows(self._executed(sql))

    def close(self):
        pass

    def request(self, method, url, data=None, **_):
        """Answer jobs.insert, jobs.get and jobs.getQueryResults."""
        response = needs("requests").Response()
        response.status_code = 200
        if method == "POST":
            job = json.loads(data)
            self.jobs[job["jobReference"]["jobId"]] = job, self._executed(job["configuration"]["query"]["query"])
        else:
            job = next(job for id, (job, _) in self.jobs.items() if id in url)
        table = self.jobs[job["jobReference"]["jobId"]][1]
        names = {"int64": "INTEGER", "double": "FLOAT", "string": "STRING", "bool": "BOOLEAN", "date32[day]": "DATE"}
        body = job | {"status": {"state": "DONE"}, "jobComplete": True, "totalRows": str(table.num_rows)}
        body["schema"] = {"fields": [{"name": field.name, "type": names[str(field.type)]} for field in table.schema]}
        body["rows"] = [{"f": [{"v": v if v is None else str(v)} for v in row]} for row in rows(table)]
        response._content = json.dumps(body).encode()
        return response

    def _executed(self, sql):
        if made := re.search(r"CREATE (OR REPLACE )?TABLE `(\w+)` AS (.*)", sql, re.DOTALL):
            assert made[1] or made[2] not in self.held, "Already Exists"
            self.held[made[2]] = self._executed(made[3])
            return pa.table({})
        # This build lacks COLLATE(x, ''), which on text without a collation changes nothing.
        sql, kind = sql.replace("COLLATE(", "CONCAT("), self.kinds.TypeKind
        known = {
            kind.TYPE_INT64: (pa.int64(), "int64_value"),
            kind.TYPE_DOUBLE: (pa.float64(), "double_value"),
            kind.TYPE_STRING: (pa.string(), "string_value"),
            kind.TYPE_BOOL: (pa.bool_(), "bool_value"),
            kind.TYPE_DATE: (pa.date32(), "date_value"),
        }
        catalog, contents = self.api.CatalogBuilder("db"), {}
        for name, table in self.held.items():
            if re.search(rf"\b{name}\b", sql):
                builder = self.api.TableBuilder(name)
                for field in table.schema:
                    builder.add_column(field.name, next(k for k, (arrow, _) in known.items() if arrow == field.type))
                catalog.add_table(builder.build())
                contents[name] = self.api.create_table_content(rows(table))
        catalog.with_builtin_functions(self.kinds.ZetaSQLBuiltinFunctionOptions(language_options=self.language))
        builder = self.api.PreparedQuery.builder().set_sql(sql).set_catalog(catalog.build()).set_table_content(contents)
        with builder.set_analyzer_options(
            self.kinds.AnalyzerOptions(language_options=self.language)
        ).prepare() as query:
            content = query.execute().content
        found, arrays = content.table_data.row if content and content.table_data else [], []
        for at, column in enumerate(query.columns):
            arrow, attribute = known[column.type.type_kind]
            values = [getattr(row.cell[at], attribute) for row in found]
            if arrow == pa.date32():
                values = [None if days is None else date(1970, 1, 1) + timedelta(days) for days in values]
            arrays.append(pa.array(values, arrow))
        return pa.table(arrays, [column.name for column in query.columns])


STAND_INS = {"redshift": Redshift, "athena": Athena, "databricks": Databricks}
STAND_INS |= {"snowflake": Snowflake, "bigquery": BigQuery}
