"""The dashboard as a person meets it: a real server and worker, in Chromium."""

import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from support import hostile
from support.model_server import ModelServer

expect.set_options(timeout=90_000)


@pytest.fixture(scope="package")
def served():
    with ModelServer(hostile.ANSWERS) as model:
        yield model


@pytest.fixture(scope="package")
def site(tmp_path_factory, served):
    """The server's address, and its environment."""
    environment = os.environ | served.environment | {"AFTERMATH_HOME": str(tmp_path_factory.mktemp("home"))}
    environment["AFTERMATH_PROVE_AHEAD"] = "no"
    command = [sys.executable, "-m", "aftermath", "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield (
                next(found[0] for line in server.stdout if (found := re.search(r"http://[^/]+", line))),
                environment,
            )
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium-headless-shell")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, site):
    """Signed in. The test fails if the page logs an error, or asks anything of another host."""
    site, environment = site
    command = [sys.executable, "-m", "aftermath", "user", "admin", "--port", site.rpartition(":")[2]]
    link = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.strip()
    context, faults = browser.new_context(base_url=site), []
    context.set_default_timeout(90_000)
    page = context.new_page()
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith((site, "data:")) or faults.append(request.url))
    # The link leads to the leaderboard, whose charts take seconds to draw.
    context.request.get(link, max_redirects=0)
    page.goto("/runs/")
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def first_run(page):
    page.goto("/runs/1/")
    expect(page.get_by_role("heading", level=1)).to_contain_text("finished")
    return page
