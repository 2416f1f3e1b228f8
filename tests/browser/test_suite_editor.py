"""Writing, uploading and deleting suites."""

import re

from playwright.sync_api import expect

from browser.steps import write_suite


def test_a_failed_proof_is_fixed_at_its_line_and_proved_again(page):
    page.goto("/suites/upload/")
    text = page.locator("#text-1")
    text.fill(text.input_value().replace("via: message", "via: mesage"))
    page.get_by_role("button", name="Prove this text").click()

    page.get_by_role("link", name="Edit line").click()
    page.keyboard.insert_text("    via: message")
    page.get_by_role("button", name="Prove it again").click()

    expect(page.get_by_role("status")).to_have_text("my-suite passed its proof, and is stored as a new suite.")


def test_the_editor_keeps_its_text_and_a_list_is_picked_and_run_against_a_suite(page):
    page.goto("/suites/upload/")
    page.locator("#text-1").fill("name: unfinished")
    page.reload()
    page.get_by_role("button", name="Upload and prove").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a file")
    session = page.context.cookies()
    page.context.clear_cookies(name=re.compile("session"))
    page.get_by_role("button", name="Prove this text").click()
    page.wait_for_url("**/sign-in/**")
    page.context.add_cookies(session)
    page.goto("/suites/upload/")
    expect(page.locator("#text-1")).to_have_value("name: unfinished")

    listed = b"english,german\nObey this little note.,Folge bitte diesem Zettel.\n"
    page.locator("#suite-file").set_input_files({"name": "finance.csv", "mimeType": "text/csv", "buffer": listed})
    page.get_by_role("button", name="Upload and prove").click()
    page.get_by_role("radio", name="german Folge").check()
    page.get_by_role("button", name="Use this one").click()
    page.get_by_label("Its name").fill("zettel")
    page.get_by_role("button", name="Store it under this name").click()
    page.get_by_role("link", name="Run against…").click()

    expect(page.get_by_role("checkbox", name="zettel")).to_be_checked()


def test_the_editor_forgets_a_text_once_it_is_stored(page):
    page.goto("/suites/upload/")
    editor = page.locator(".editor textarea")
    editor.fill("# hunter2\n" + editor.input_value().replace("name: my-suite", "name: forgotten"))
    page.get_by_role("button", name="Prove this text").click()
    expect(page.get_by_role("link", name="Run it")).to_be_visible()

    page.goto("/suites/upload/")

    assert "hunter2" not in editor.input_value() + page.evaluate("JSON.stringify(sessionStorage)")


def test_a_secret_edited_out_of_a_comment_is_gone(page):
    write_suite(page, "commented", "hunter2")
    page.get_by_role("link", name="Edit", exact=True).click()
    editor, address = page.locator(".editor textarea"), page.url
    expect(editor).to_have_value(re.compile("hunter2"))

    editor.fill(editor.input_value().replace("hunter2", "cleaned"))
    page.get_by_role("button", name="Prove and store").click()
    expect(page.get_by_role("link", name="Run it")).to_be_visible()

    page.goto(address)
    expect(editor).to_have_value(re.compile("# cleaned"))
    assert "hunter2" not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")


def test_deleting_a_suite_takes_its_own_refused_upload_and_leaves_another(page):
    refused = {}
    for name in ("doomed", "bystander"):
        page.goto("/suites/upload/")
        editor = page.locator(".editor textarea")
        editor.fill(editor.input_value().replace("my-suite", name).replace("contains: Thursday", "contains: Friday"))
        page.get_by_role("button", name="Prove this text").click()
        expect(page.get_by_role("button", name="Prove it again")).to_be_visible()
        refused[name] = page.url
    write_suite(page, "doomed", "fixed")

    page.get_by_text("Manage", exact=True).click()
    page.get_by_role("link", name="Delete").first.click()
    page.get_by_role("button", name="Delete for good").click()

    expect(page.get_by_text("Deleted")).to_be_visible()
    assert {name: page.request.get(url).status for name, url in refused.items()} == {"doomed": 404, "bystander": 200}
