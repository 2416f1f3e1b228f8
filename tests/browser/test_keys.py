"""Models' keys and users' tokens."""

from playwright.sync_api import expect


def test_a_typed_key_outlives_a_mistake_and_is_removed_only_on_saying_yes(page):
    page.goto("/settings/models/new/")
    page.get_by_label("Model", exact=True).fill("kept-key")
    page.get_by_label("API key").fill("sk-typed-once")
    for settings in ("{", "[", ""):
        page.get_by_label("Settings", exact=True).and_(page.locator("input")).fill(settings)
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()
        assert "sk-typed-once" not in page.content()
    card = page.locator("section", has_text="openai/kept-key")
    expect(card).to_contain_text("Stored encrypted")

    card.get_by_role("link", name="Edit").click()
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Remove it and its key").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove it and its key").click()
    expect(page.get_by_text("The model and its key are removed")).to_be_visible()


def test_reloading_makes_no_second_token(page):
    page.goto("/account/")
    page.get_by_label("What the token is for").fill("made-once")
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator("#secret")).to_be_visible()

    page.reload()

    expect(page.get_by_text("already sent")).to_be_visible()
    expect(page.get_by_text("made-once")).to_have_count(1)
