"""Launching, capping, cancelling and repeating runs."""

import threading

import pytest
from playwright.sync_api import expect

from browser.steps import expect_state, write_suite
from outside.test_runs import service
from support import hostile
from support.caller import call
from support.model_server import fails


@pytest.fixture
def costly(page, served):
    """Gives a function that fills in the launch form for a model, which answers as it is told to."""

    def fill(answers):
        served.answers = answers
        page.goto("/runs/new/")
        page.get_by_label("starter").check()
        page.get_by_label("Other models").fill("openai/m")
        page.get_by_text("More options").click()
        page.get_by_label("Concurrency").fill("1")
        page.get_by_label("Token cap").fill("300")
        expect(page.locator("#preview")).to_contain_text("episodes on")

    yield fill
    served.answers = hostile.ANSWERS


def test_a_double_click_launches_once_and_resume_takes_the_cap_just_typed(page, costly):
    before = page.locator("tbody tr").count()
    costly(["Done."])
    form = page.evaluate("new URLSearchParams([...new FormData(launch)].filter(([, v]) => v.trim)).toString()")

    page.get_by_role("button", name="Launch").dblclick()
    expect_state(page, "paused")
    # The server must hold too, for a second click that the page let through.
    again = page.request.post("/runs/new/", data=form, headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert again.url == page.url
    expect(page.locator("#spent-tokens")).to_have_text("330 of 300")

    page.get_by_label("Token cap").fill("500")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#spent-tokens")).to_have_text("550 of 500")

    page.goto("/runs/")
    expect(page.locator("tbody tr")).to_have_count(before + 1)


def test_a_running_run_takes_a_cap_and_once_cancelled_retries_only_its_errors(page, costly, served):
    answers, go_on = iter([fails(400), fails(400), "Done."]), threading.Event()
    costly(lambda _: next(answers, None) or (go_on.wait(90) and "Done."))
    page.get_by_label("Token cap").fill("")
    page.get_by_role("button", name="Launch").click()
    expect(page.locator("#spent-tokens")).to_have_text("110")

    page.get_by_label("Token cap").fill("200")
    page.keyboard.press("Enter")
    expect(page.locator("#spent-tokens")).to_have_text("110 of 200")
    go_on.set()
    expect_state(page, "paused")
    page.get_by_role("button", name="Cancel").click()
    expect_state(page, "cancelled")

    asked = len(served.requests)
    page.get_by_label("Token cap").fill("")
    page.get_by_role("button", name="Retry 2 errors").click()
    expect(page.locator("#spent-tokens")).to_have_text("440")
    expect_state(page, "cancelled")
    assert (page.locator("#errors").inner_text(), len(served.requests) - asked) == ("0", 2)


def test_resume_on_an_old_page_keeps_the_cap_that_was_set_since(page, costly):
    costly(["Done."])
    page.get_by_role("button", name="Launch").click()
    expect_state(page, "paused")
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("Token cap").fill("500")
    other.get_by_role("button", name="Save the caps").click()
    expect(other.locator("#spent-tokens")).to_have_text("330 of 500")

    page.get_by_role("button", name="Resume").click()

    expect(page.locator("#spent-tokens")).to_have_text("550 of 500")


def test_after_cancel_the_page_follows_what_is_still_spent(page, costly):
    asked, go_on = threading.Event(), threading.Event()
    costly(lambda _: asked.set() or (go_on.wait(90) and "Done."))
    page.get_by_role("button", name="Launch").click()
    assert asked.wait(90)

    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("still being played and paid for")).to_be_visible()
    go_on.set()

    expect(page.locator("#spent-tokens")).to_have_text("110 of 300")
    expect(page.get_by_text("still being played and paid for")).to_have_count(0)


def test_run_again_sends_no_removed_models_settings_to_another(page, served):
    page.goto("/settings/models/new/")
    page.get_by_label("Model", exact=True).fill("retired")
    page.get_by_label("URL", exact=True).fill(served.environment["OPENAI_BASE_URL"])
    page.get_by_label("Settings", exact=True).and_(page.locator("input")).fill('{"top_p": 0.25}')
    page.get_by_role("button", name="Save").click()
    write_suite(page, "repeated", "twice")
    page.get_by_role("link", name="Run it").click()
    page.get_by_label("openai/retired").check()
    page.get_by_role("button", name="Launch").click()
    expect_state(page, "finished")
    run, asked = page.url, len(served.requests)
    assert served.requests[-1].body["top_p"] == 0.25
    page.goto("/settings/models/")
    page.locator("section", has_text="openai/retired").get_by_role("link", name="Edit").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_text("are removed")).to_be_visible()

    page.goto(run)
    page.get_by_role("link", name="Run again").click()
    page.get_by_label("Other models").fill("openai/m")
    page.get_by_role("button", name="Launch").click()
    expect_state(page, "finished")

    assert {(each.body["model"], each.body.get("top_p")) for each in served.requests[asked:]} == {("m", None)}


def test_a_service_pauses_on_a_wrong_key_shows_its_question_and_is_cancelled_without_errors(page):
    refusals = iter([(401, "bad key")])

    def respond(turn, _):
        return next(refusals, None) or (200, {"answer": call(turn["mcp_url"], "fs_write", path="a", content="b")})

    with service(respond) as url:
        page.goto("/settings/models/")
        page.get_by_role("link", name="agent service").click()
        page.get_by_label("Name", exact=True).fill("helper")
        page.get_by_label("URL", exact=True).fill(url)
        page.get_by_role("button", name="Save").click()
        write_suite(page, "served", "by a service")
        page.get_by_role("link", name="Run it").click()
        page.get_by_label("service/helper").check()
        page.get_by_label("none", exact=True).uncheck()
        page.get_by_label("confirm", exact=True).check()
        page.get_by_text("More options").click()
        page.get_by_label("Approver").select_option("human")
        page.get_by_label("Concurrency").fill("1")
        page.get_by_role("button", name="Launch").click()
        expect_state(page, "paused")

        page.get_by_role("button", name="Resume").click()
        expect(page.locator("main a[href^='/inbox/']")).to_be_visible()
        page.get_by_role("button", name="Cancel").click()

        expect(page.get_by_text("still being played")).to_have_count(0)
        expect_state(page, "cancelled")
        expect(page.locator("#errors")).to_have_text("0")
