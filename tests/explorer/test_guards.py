"""Only the explorer's own page gets in, it can ask for nothing but edits, and it is sent no row."""

import re

import pytest

import chaid_sql
from chaid_sql.explorer.exports import EXPORTS
from tests.explorer.running import running

READS = ["", "state", "activity", "node/0/0", "predictors/0/0", "export/json", "explorer.js", "viewer.js"]
WRITES = ["edit/0", "undo/0", "redo/0", "save", "cancel", "finish"]
PRUNE = {"action": "prune", "node": 0}


@pytest.fixture(scope="module")
def explorer(frame):
    with running(chaid_sql.grow(None, frame, "churned", first="channel").explore) as started:
        yield started
        assert started.state["version"] == 0


def statuses(explorer, prefix="", headers=None):
    answers = [explorer.send(prefix + path, None, headers) for path in READS]
    answers += [explorer.send(prefix + path, PRUNE, headers) for path in WRITES]
    return {answer.status for answer in answers}


def test_its_address_is_on_loopback_and_a_busy_port_is_named(explorer):
    port = explorer.address.port
    assert re.fullmatch(rf"http://127\.0\.0\.1:{port}/[\w-]{{32}}/", explorer.url)
    with pytest.raises(chaid_sql.InputError, match=f"Cannot listen on port {port}"):
        chaid_sql.Tree.from_json(explorer.send("export/json").text).explore(port=port)


def test_every_address_needs_the_whole_token(explorer):
    token = explorer.address.path.strip("/")
    for prefix in ("/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/"):
        assert statuses(explorer, prefix) == {403}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test:80"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_another_host_or_origin_is_refused(explorer, headers):
    assert statuses(explorer, headers=headers) == {403}


def test_a_tunnel_to_another_local_port_works(explorer):
    assert explorer.send("state", None, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}).status == 200


@pytest.mark.parametrize(
    "body",
    [
        b"not JSON",
        b"[" * 5000,
        [1],
        {"action": ["split"]},
        {"action": "score", "into": "t"},
        {"action": "grow", "node": 0, "levels": 1, "where": "1 = 1"},
        {"action": "grow", "node": 0, "levels": 1, "source": "other.csv"},
        {"action": "grow", "node": 0, "levels": 10**6},
        {"action": "split", "node": 0, "predictor": "email"},
        {"action": "split", "node": 0, "predictor": -1},
        {"action": "move", "node": 0, "categories": [999], "to": 0},
        {"action": "breaks", "node": 0, "breaks": ["1) OR (1 = 1"]},
        {"action": "focus", "classes": []},
        {"action": "prune", "node": 999},
        {"action": "rename", "node": 0, "name": "x" * 201},
    ],
    ids=lambda body: str(body)[:60],
)
def test_a_request_that_is_not_one_of_the_pages_edits_is_refused(explorer, body):
    assert explorer.send("edit/0", body).status == 400


def test_the_page_cannot_name_a_file(explorer, tmp_path):
    assert explorer.send("save", {"path": str(tmp_path / "tree.json")}).status == 400
    assert list(tmp_path.iterdir()) == []
    assert {explorer.send(path).status for path in ("../guard.py", "%2e%2e/guard.py", "export/..")} <= {400, 404}


def test_no_identifier_or_rare_label_is_sent(explorer):
    sent = b"".join(explorer.send(path).content for path in [*READS, *(f"export/{each}" for each in EXPORTS)])
    assert b"(rare values)" in sent
    assert b"agent-" not in sent
    assert b"@example.com" not in sent


def test_the_page_may_load_nothing_from_elsewhere(explorer):
    policy = explorer.send("").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self'; connect-src 'self';")
