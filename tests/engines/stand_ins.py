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

    dialect = server = "snowflake"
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

        backend, self.transaction = self, "NULL"

        class Cursor(type(self.conn.cursor())):
            def execute(self, sql):
                """fakesnow lacks this function."""
                return super().execute(sql.replace("CURRENT_TRANSACTION()", backend.transaction))

        self.conn.cursor = partial(self.conn.cursor, Cursor)

    def tables(self):
        return {row[1].lower() for row in self.run("SHOW TABLES")}


def _reference(table):
    return {"projectId": "project", "datasetId": "shop", "tableId": table}


class BigQuery(Backend):
    """Google's own client, with no credentials, whose requests are answered here by ZetaSQL's reference evaluator."""

    dialect, quote = "bigquery", "`"
    lacks = (*_TEMPORAL, "float", "decimal128(12, 2)")

    def __init__(self, folder):
        self.api, self.kinds = needs("zetasql.api"), needs("zetasql.types")
        self.language = self.kinds.LanguageOptions.maximum_features()
        self.language.product_mode = self.kinds.ProductMode.PRODUCT_EXTERNAL
        self.is_mtls = False
        # The tables, the jobs that have run, and the session of each temporary table.
        self.held, self.jobs, self.sessions = {}, {}, {}
        anonymous = needs("google.auth.credentials").AnonymousCredentials()
        self.conn = needs("google.cloud.bigquery").Client(
            "project", anonymous, _http=self, client_options={"api_endpoint": "http://127.0.0.1"}
        )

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
        """Answer jobs.insert, jobs.get, jobs.getQueryResults and tables.get."""
        response = needs("requests").Response()
        response.status_code = 200
        if table := re.search(r"/tables/(\w+)", url):
            body = {"tableReference": _reference(table[1]), "numRows": self.held[table[1]].num_rows}
        elif method == "POST":
            try:
                body = self._inserted(json.loads(data))
            except Exception as error:
                response.status_code, response.request = 400, needs("requests").Request(method, url)
                body = {"error": {"message": str(error)}}
        else:
            body = next(job for id, job in self.jobs.items() if id in url)
        response._content = json.dumps(body).encode()
        return response

    def _inserted(self, job):
        """Run a job. It reads a megabyte for each row of each column that it names, so that bills are not all 10 MB."""
        query, is_dry = job["configuration"]["query"], job["configuration"].get("dryRun")
        sql, id = query["query"], job["jobReference"]["jobId"]
        session = id if query.get("createSession") else query.get("connectionProperties", [{}])[0].get("value")
        read = {name: table for name, table in self.held.items() if f"`{name}`" in sql and "LIMIT 0" not in sql}
        assert all(self.sessions.get(name, session) == session for name in read), "Not found outside its session"
        cells = sum(table.num_rows for table in read.values() for name in table.column_names if name in sql)
        statistics = {"totalBytesProcessed": cells * 2**20, "referencedTables": list(map(_reference, read))}
        job["jobReference"]["location"] = "EU"
        job |= {"status": {"state": "DONE"}, "jobComplete": True, "statistics": {"query": statistics}}
        if is_dry:
            return job
        if session:
            job["statistics"]["sessionInfo"] = {"sessionId": session}
        assert cells * 2**20 <= int(query.get("maximumBytesBilled", 2**63)), "Query exceeded limit for bytes billed"
        table = self._executed(sql, session)
        names = {"int64": "INTEGER", "double": "FLOAT", "string": "STRING", "bool": "BOOLEAN", "date32[day]": "DATE"}
        job["schema"] = {"fields": [{"name": field.name, "type": names[str(field.type)]} for field in table.schema]}
        job["rows"] = [{"f": [{"v": v if v is None else str(v)} for v in row]} for row in rows(table)]
        self.jobs[id] = job | {"totalRows": str(table.num_rows)}
        return self.jobs[id]

    def _executed(self, sql, session=None):
        if made := re.search(r"CREATE (OR REPLACE )?(TEMP )?TABLE `(\w+)` AS (.*)", sql, re.DOTALL):
            assert made[1] or made[3] not in self.held, "Already Exists"
            self.held[made[3]] = self._executed(made[4])
            if made[2]:
                assert session, "Use of CREATE TEMPORARY TABLE requires a script or session"
                self.sessions[made[3]] = session
            return pa.table({})
        if "BQ.ABORT_SESSION" in sql:
            self.held = {name: table for name, table in self.held.items() if self.sessions.get(name) != session}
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
