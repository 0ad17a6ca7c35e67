"""A smoke test in Firefox. Playwright drives only its own build of it, so this speaks WebDriver BiDi."""

import json
import shutil
import subprocess
import time
from itertools import count

import pytest
from websockets.sync.client import connect

from tests.explorer.running import running
from tests.report.trees import tree_named
from tests.support import skip_outside_ci

pytestmark = pytest.mark.xdist_group("firefox")

# Remote control already turns off updates and telemetry. With no look-ups, nothing else can go out.
QUIET = 'user_pref("network.dns.disabled", true);\nuser_pref("network.connectivity-service.enabled", false);\n'


class Firefox:
    def __init__(self, socket):
        self.socket, self.numbers, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": 1366, "height": 768})

    def send(self, method, **parameters):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv(timeout=120)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def find(self, selector, text=""):
        """Wait for an element that has some text, and bring it into view."""
        script = f"""(() => {{
            const all = [...document.querySelectorAll({json.dumps(selector)})];
            const found = all.find((each) => each.textContent.includes({json.dumps(text)}));
            found?.scrollIntoView({{ block: "nearest" }});
            return found;
        }})()"""
        for _ in range(1200):
            found = self.send("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=False)
            if found["result"]["type"] == "node":
                return {"sharedId": found["result"]["sharedId"]}
            time.sleep(0.1)
        pytest.fail(f"No {selector} with {text!r}; errors: {self.errors}")

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.find(selector, text)}
        steps = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        steps += [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.send("input.performActions", context=self.tab, actions=[{"type": "pointer", "id": "m", "actions": steps}])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        skip_outside_ci("Firefox is not installed")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text(QUIET)
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_the_explorer_edits_a_tree(firefox):
    with running(tree_named("titanic").explore) as explorer:
        firefox.open(explorer.url)
        firefox.click(".predictor", "class")
        firefox.click('[data-version="1"] summary', "Move categories")
        firefox.click(".category", "crew")
        firefox.click("#move-to-new")
        firefox.find('#predictors [data-version="2"]')
        firefox.click("#finish")
        firefox.find("dialog[open]", "has stopped")
        assert explorer.finish().model.root.split.groups[-1] == ("crew",)
    assert firefox.errors == []


def test_the_report_shows_a_node_and_another_class(firefox, tmp_path):
    tree_named("titanic").to_html(tmp_path / "report.html")
    firefox.open((tmp_path / "report.html").as_uri())
    firefox.click("#summary [data-show]")
    firefox.find("#details", "sex: female")
    script = "{ const s = document.querySelector('select'); s.selectedIndex = 0; s.dispatchEvent(new Event('change')) }"
    firefox.send("script.evaluate", expression=script, target={"context": firefox.tab}, awaitPromise=False)
    firefox.find("#summary", "67.7%")
    assert firefox.errors == []
