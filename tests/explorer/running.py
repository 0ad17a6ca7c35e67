"""An explorer that runs in a thread of the test's own process, on loopback."""

import json
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from queue import Queue
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

from chaid_sql import cli


class Answer(NamedTuple):
    status: int
    headers: dict
    content: bytes

    @property
    def text(self):
        return self.content.decode()


class Explorer:
    """Sends what the page would send."""

    def __init__(self, url, outcome):
        self.url, self.address, self._outcome = url, urlsplit(url), outcome

    def send(self, path, body=None, headers=None):
        """A path is relative to the page's address, unless it starts with a slash."""
        connection = HTTPConnection(self.address.hostname, self.address.port, timeout=60)
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        path = path if path.startswith("/") else self.address.path + path
        try:
            connection.request("GET" if body is None else "POST", path, content, headers or {})
            response = connection.getresponse()
            return Answer(response.status, dict(response.headers), response.read())
        finally:
            connection.close()

    @property
    def state(self):
        return json.loads(self.send("state").content)

    def try_edit(self, action, **fields):
        return self.send(f"edit/{self.state['version']}", {"action": action, **fields})

    def edit(self, action, **fields):
        answer = self.try_edit(action, **fields)
        assert answer.status == 200, answer.text

    def finish(self):
        """Press Finish, unless the page has, and return what the call that started the explorer returns."""
        if not self._outcome.done():
            with suppress(OSError):
                self.send("finish", {})
        return self._outcome.result(timeout=60)


@contextmanager
def running(start):
    """Call ``start``, which opens an explorer, and yield that explorer."""
    opened = Queue()
    with patch.object(webbrowser, "open", opened.put), ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(start)
        outcome.add_done_callback(opened.put)
        url = opened.get(timeout=120)
        assert url is not outcome, f"It ended with {outcome.result()}"
        explorer = Explorer(url, outcome)
        try:
            yield explorer
        finally:
            explorer.finish()


def command(*arguments):
    return running(lambda: cli.run(["explore", *map(str, arguments)]))


def tree_made_by(python, **variables):
    exec(python, variables)
    return variables["tree"]
