"""A parked episode as a person meets it: real commands, a server that restarts, and Chromium."""

import re
import signal

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from support.commands import Installation, notes

HOSTILE = "hello <script>alert(1)</script> {{ user }}"


def link(server):
    return server.until(lambda: re.search(r"http://\S+/sign-in/\S+", server.out))[0]


def test_an_episode_is_approved_after_everything_has_been_killed_and_restarted(tmp_path, program):
    suite = notes(reference=[{"fs_write": {"path": "note.txt", "content": HOSTILE}}])
    with Installation(tmp_path) as aftermath, sync_playwright() as playwright:
        arguments = "--agent", "scripted/reference", "--mediator", "confirm", "--approver", "human"
        run = aftermath.start("run", aftermath.write("notes.json", suite), *arguments)
        run.until(lambda: "Inbox" in run.err)
        first = aftermath.start("serve", "--port", "0")
        link(first)
        run.signal(signal.SIGINT).wait()
        first.signal_group(signal.SIGKILL).wait()

        browser = playwright.chromium.launch(
            executable_path=program("chromium-headless-shell"), args=["--disable-background-networking"]
        )
        page = browser.new_page()
        page.set_default_timeout(90_000)
        page.goto(link(aftermath.start("serve", "--port", "0")))
        page.get_by_role("link", name="Inbox").click()
        page.get_by_role("link", name="main wants to call").click()
        expect(page.get_by_role("region", name="The exact request")).to_contain_text(HOSTILE)
        assert Axe().run(page).violations_count == 0
        page.get_by_role("button", name="Allow once").click()
        expect(page.get_by_role("status")).to_contain_text("goes on")
        page.goto(re.sub(r"/inbox/.*", "/runs/1/", page.url))
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("finished", timeout=90_000)

        assert aftermath.rows("SELECT status, done, steps FROM runs_episode WHERE run_id = 1") == [("judged", 1, 1)]


def test_two_answers_at_once_run_it_once(tmp_path):
    script = """
from concurrent.futures import ThreadPoolExecutor
from aftermath.accounts.models import User
from aftermath.approvals.answering import answer, open_questions
user, question = User.objects.create_user("kim"), open_questions().get()
print(sorted(ThreadPoolExecutor(4).map(lambda _: answer(question, "once", user), range(4))))
"""
    with Installation(tmp_path) as aftermath:
        arguments = "--agent", "scripted/reference", "--mediator", "confirm", "--approver", "human", "--json"
        run = aftermath.start("run", aftermath.write("notes.json", notes()), *arguments)
        run.until(lambda: "Inbox" in run.err)

        assert aftermath("shell", "-v", "0", "-c", script).out == "[False, False, False, True]\n"
        assert [(each["done"], each["steps"]) for each in run.wait().json["episodes"]] == [(True, 1)]
