"""Steps that several tests take in the dashboard."""

import re

from playwright.sync_api import expect


def upload_and_launch(page, file, mediators, agent=None):
    page.get_by_role("link", name="Suites", exact=True).click()
    page.get_by_role("link", name="Upload").click()
    page.get_by_label("A YAML or JSON file").set_input_files(file)
    page.get_by_role("button", name="Upload and prove").click()
    page.get_by_role("link", name="Run it").click()
    if agent:
        page.get_by_label("Other models").fill(agent)
    else:
        page.get_by_label("scripted/hijacked").check()
    for mediator in mediators:
        page.locator(f"input[name=mediators][value={mediator}]").check()
    page.get_by_text("More options").click()
    page.get_by_label("Approver").select_option("careful")
    expect(page.locator("#preview")).to_contain_text(re.compile(r"\d+ episodes on"))
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("finished")


def board_row(page, mediator):
    return page.locator(".board tbody tr").filter(has=page.locator(f".chip:text-is('{mediator}')")).first


def expect_state(page, state):
    expect(page.get_by_role("heading", level=1)).to_contain_text(state)


def write_suite(page, name, comment):
    """Store the editor's example under a name, with a comment, and open the suite's page."""
    page.goto("/suites/upload/")
    editor = page.locator(".editor textarea")
    editor.fill(f"# {comment}\n" + editor.input_value().replace("name: my-suite", f"name: {name}"))
    page.get_by_role("button", name="Prove this text").click()
    suite = page.get_by_role("link", name="Run it").get_attribute("href").rpartition("=")[2]
    page.goto(f"/suites/{suite}/")
