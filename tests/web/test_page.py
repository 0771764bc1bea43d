import json

import pytest
from playwright.sync_api import expect
from support import EXAMPLES

expect.set_options(timeout=30_000)

HAND_OVER = """([kind, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { dataTransfer: data, clipboardData: data, bubbles: true };
  document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""


def choose(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).press("Enter")
    chooser.value.set_files(path)


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).press("Enter")
    return started.value.path().read_text()


def test_from_a_file_to_a_report_by_keyboard_at_phone_width(page, server):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url.removeprefix("blob:")))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(server.link)
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Choose files")).to_be_focused()
    choose(page, "Choose files", [EXAMPLES / "astronaut_edited.png", EXAMPLES / "README.md"])
    expect(page.locator(".verdict")).to_have_text("Manipulated")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert json.loads(download(page, "Download JSON"))["verdict"] == "manipulated"
    assert "To repeat this result" in download(page, "Download report")

    page.get_by_role("button", name="README.md").press("Enter")
    expect(page.locator(".finding:visible")).to_contain_text("Not an image or video")
    page.get_by_role("button", name="Delete").press("Enter")
    expect(page.locator("#jobs li")).to_have_count(1)
    assert all(url.startswith((str(server.client.base_url), "data:")) for url in loaded)


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_file_can_be_dropped_or_pasted(page, server, kind):
    name = "<img src=x onerror=alert(1)>.jpg"
    page.goto(server.link)
    page.evaluate(HAND_OVER, [kind, name, list((EXAMPLES / "grace_hopper.jpg").read_bytes())])
    expect(page.locator(".name")).to_have_text(name)
    assert page.locator("img").count() == 0


def test_a_click_on_the_timeline_shows_that_frame(page, server, clip):
    page.goto(server.link)
    choose(page, "Choose files", clip)
    timeline, frame = page.locator(".timeline svg"), page.locator(".player image")
    expect(page.locator(".player .mark")).to_have_count(1)
    before = frame.get_attribute("href")
    timeline.click(position={"x": 0.875 * timeline.bounding_box()["width"], "y": 30})
    expect(page.locator("output")).to_have_text("0:07.0")
    expect(frame).not_to_have_attribute("href", before)
    page.get_by_role("slider").press("Home")
    expect(page.locator("output")).to_have_text("0:00.0")


def test_a_reference_can_be_added_to_trace(page, server):
    page.goto(server.link)
    choose(page, "Choose files", EXAMPLES / "astronaut_chain.png")
    choose(page, "Trace against an earlier copy", EXAMPLES / "astronaut.png")
    expect(page.locator(".verdict")).to_have_text("Traced")
    steps = json.loads(download(page, "Download JSON"))["steps"]
    assert page.locator(".chain .step").count() == len(steps)
    assert page.locator(".mark.traced").count() == len(steps)
    choose(page, "Trace against an earlier copy", EXAMPLES / "grace_hopper.jpg")
    expect(page.locator(".finding:visible")).to_contain_text("shows another picture")
