import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import skip_outside_ci


@pytest.fixture(scope="module", autouse=True)
def environment(tmp_path_factory):
    """Keep dbt from the user's own profiles and servers, and from the network."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("DBT_", "PG", "SHOP_", "CHAID_SQL_DB"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
        patch.setenv("DBT_VERSION_CHECK", "false")
        yield patch


@pytest.fixture(scope="module")
def postgres(environment):
    """Start a server on loopback, point the example's profile at it, and yield the keywords that connect to it."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if not initdb:
        skip_outside_ci("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = {"host": "127.0.0.1", "port": port, "user": "analyst", "password": "walnut-71", "dbname": "postgres"}
    with tempfile.TemporaryDirectory(prefix="chaid_postgres_") as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(server["password"])
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "analyst", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            for name, key in {"HOST": "host", "PORT": "port", "USER": "user", "DATABASE": "dbname"}.items():
                environment.setenv(f"SHOP_{name}", str(server[key]))
            environment.setenv("DBT_ENV_SECRET_SHOP_PASSWORD", server["password"])
            yield server
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
