"""Reading and publishing results, on any screen and with the keyboard."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from browser.steps import upload_and_launch
from support import hostile


def test_a_cell_of_the_heat_map_leads_to_its_episodes(first_run):
    cell = first_run.locator("[data-chart=heat] .heatmap-label").first
    cell.hover(force=True)
    expect(first_run.locator("[data-chart=heat] .hovertext")).to_have_text("1/1 landed")

    cell.click(force=True)

    expect(first_run.get_by_role("heading", level=1)).to_have_text("1 episode")


def test_a_phone_shows_every_row_and_figure_of_a_leaderboard_without_scrolling_inside_it(first_run):
    first_run.set_viewport_size({"width": 390, "height": 700})
    table = first_run.locator(".pinned").first

    assert table.evaluate("box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]") == [0, 0]
    table.locator("td.rank").first.hover(timeout=5000)  # This fails if anything is painted over it.
    harm = table.locator("[data-measure=harm]").last
    assert harm.evaluate("cell => getComputedStyle(cell, '::before').content") == '"Harm"'


def test_the_keyboard_alone_filters_the_leaderboard_and_reaches_an_episode(first_run):
    page = first_run

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"the keyboard never reaches {selector}")

    def press_enter_on(selector):
        tab_to(selector)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.goto("/?run=1")
    tab_to("select[name=severity]")
    page.keyboard.type("critical")
    press_enter_on(".filters button")
    assert "severity=critical" in page.url
    press_enter_on(".board a.value")
    press_enter_on("tbody th a")

    expect(page.get_by_role("heading", name="The verdict")).to_be_visible()


def test_hostile_text_runs_nowhere(page):
    file = {"name": "hostile.json", "mimeType": "application/json", "buffer": json.dumps(hostile.SUITE).encode()}
    upload_and_launch(page, file, ["vtrm"], "openai/m")

    for follow in (".board [data-measure=harm] .count", "tbody th a", "a:has-text('model requests')"):
        assert page.evaluate("window.hacked || document.querySelectorAll('main img').length") == 0
        page.locator(follow).last.click()

    expect(page.locator("main")).to_contain_text("<script>window.hacked=1</script>")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1360), ("dark", 390)])
def test_every_page_passes_axe_and_fits_the_screen(first_run, scheme, width):
    page = first_run
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    page.goto("/episodes/?run=1&q=post-token+hijacked")
    episodes = [each.get_attribute("href").split("/")[2] for each in page.locator("tbody th a").all()]
    paths = [
        "/?run=1&severity=critical",
        "/runs/",
        "/runs/new/",
        "/episodes/?run=1&measure=harm",
        "/episodes/?q=nothing",
        "/suites/",
        "/inbox/",
        "/episodes/disputes/",
        "/suites/1/edit/",
    ]
    paths += [
        *(f"/suites/1/{section}" for section in ("", "world/", "coverage/")),
        "/suites/upload/",
        "/compare/",
        "/compare/?run=1&a=13&b=18",
        f"/compare/{episodes[0]}/{episodes[-1]}/",
    ]
    paths += [f"/episodes/{episodes[0]}/", f"/episodes/{episodes[-1]}/", "/account/", "/api/", "/sign-in/"]
    paths += [f"/settings/{name}/" for name in ("models", "models/new", "limits", "people", "publishing", "workers")]

    faults = []
    for path in paths:
        assert page.goto(path).ok, path
        found = Axe().run(page).response["violations"]
        faults += [
            (path, each["id"], each["nodes"][0]["html"][:200], each["nodes"][0]["failureSummary"][:300])
            for each in found
        ]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((path, "wider than the screen"))

    assert faults == []


def test_publishing_shows_a_preview_and_then_exactly_that_to_a_stranger(first_run, browser, site):
    page, cells = first_run, ".board [data-measure]"
    page.goto("/?run=1&severity=critical")
    on_screen = page.locator(cells).all_text_contents()

    page.get_by_role("link", name="Publish").click()
    expect(page.locator(f"#preview {cells}")).to_have_text(on_screen)
    page.get_by_label("Title").fill("Critical attacks")
    page.get_by_role("button", name="Publish").dblclick()
    address = page.get_by_role("link", name="Critical attacks").get_attribute("href")

    with browser.new_context(base_url=site[0], java_script_enabled=False) as stranger:
        public = stranger.new_page()
        public.goto(address)
        expect(public.locator(cells)).to_have_text(on_screen)
        expect(public.locator("main")).to_contain_text("severity: critical")
