"""A VS Code window, driven as a person would: by keys, the palette and clicks."""

import json
import re
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlencode

from playwright.sync_api import Page, expect
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

TIMEOUT_MS = 120_000
ATTEMPT_MS = 10_000
MENUS = ".quick-input-widget:visible, .action-widget:visible"
HINT = "span[class*=dyn-rule-]"
# Lines are in the page in any order, with no-break spaces, and with hints among their text.
_VISIBLE_LINES = """(lines, hint) => lines
    .sort((a, b) => a.offsetTop - b.offsetTop)
    .map(line => [true, false].map(hints => [...line.querySelectorAll(':scope > span > span')]
        .filter(span => span.matches(hint) === hints)
        .map(span => span.textContent).join('').replace(/[\\u00a0\\u200a]/g, ' ')))"""

# A decoration's text is in the style sheet, not in the page.
_END_HINTS = """lines => lines
    .sort((a, b) => a.offsetTop - b.offsetTop)
    .flatMap(line => [...line.querySelectorAll('span[class*=TextEditorDecorationType]')])
    .map(span => getComputedStyle(span, '::after').content)
    .filter(content => content.startsWith('"'))
    .map(content => content.slice(1, -1))"""


@contextmanager
def opened(browser, address, folder, query=None):
    """A window on `folder`, unless `query` says what else to open."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(TIMEOUT_MS)
    expect.set_options(timeout=TIMEOUT_MS)
    with context:
        page = context.new_page()
        page.goto(f"{address}/?{urlencode(query or {'folder': folder}, quote_via=quote)}")
        yield Window(page, folder)


def row(view, text):
    return view.get_by_role("treeitem").filter(has_text=text)


def activate(tree_row, outcome, button=None):
    """Click a row or its button until `outcome` is there. A click that meets a redraw is lost."""

    def attempt():
        with suppress(PlaywrightTimeoutError):  # An earlier click may have taken the row away.
            tree_row.hover(timeout=ATTEMPT_MS)
            target = tree_row.get_by_role("button", name=button) if button else tree_row
            target.click(timeout=ATTEMPT_MS)
        outcome.wait_for(timeout=ATTEMPT_MS)

    for _ in range(TIMEOUT_MS // ATTEMPT_MS):
        with suppress(PlaywrightTimeoutError):
            return attempt()
    return attempt()


class Window:
    def __init__(self, page: Page, folder: Path):
        self.page = page
        self.folder = folder
        self.keyboard = page.keyboard
        self.editor = page.locator(".editor-group-container.active")
        self.status = page.locator('[id="hashline.hashline.status"]')
        self.change_count = page.locator('[id="hashline.hashline.changes"]')
        self.position = page.locator('[id="status.editor.selection"]')
        self.notifications = page.locator(".notifications-toasts")
        self.picker = page.locator(".quick-input-widget")
        self.panel = page.locator(".part.panel")
        self.dialog = page.locator(".monaco-dialog-box")

    def pick(self, typed, label):
        """Type into Quick Open, and take its first row once that starts with `label`."""

        def offered():
            self.keyboard.press("F1")
            self.picker.locator("input[type=text]").fill(typed, timeout=ATTEMPT_MS)
            self._first_row(label).wait_for(timeout=ATTEMPT_MS)

        self._retry_menu(offered)
        self.keyboard.press("Enter")

    def choose(self, label):
        """Take a row of the list that a command has opened."""
        self.picker.get_by_text(label, exact=True).first.wait_for()
        self.picker.locator("input[type=text]").fill(label)
        self._first_row(label).wait_for()
        self.keyboard.press("Enter")

    def _first_row(self, label):
        """Not for clicking: a list that is being filtered gives its rows other labels."""
        starts = re.compile(f"^{re.escape(label)}")
        return self.picker.locator(".monaco-list-row.focused .label-name", has_text=starts)

    def command(self, title):
        self.pick(f">{title}", title)

    def open(self, name):
        """By its full path, since Quick Open's list of files may be older than the file."""
        path = self.folder / name
        self.pick(str(path), path.name)
        self.editor.locator(f'.monaco-editor.focused[data-uri$="/{quote(name)}"]').wait_for()

    def reload(self):
        self.page.wait_for_timeout(3000)  # VS Code backs unsaved text up a second after typing.
        self.page.once("dialog", lambda leaving: leaving.accept())
        with self.page.expect_navigation():
            self.command("Developer: Reload Window")
        expect(self.status).to_contain_text("stale")

    def active_tab(self, title):
        return self.editor.locator(".tab.active", has_text=title)

    def expect_tab(self, title):
        expect(self.active_tab(title)).to_be_visible()

    def go_to(self, line, column=1):
        self.pick(f":{line}:{column}", "Press 'Enter' to go to line")

    def select_lines(self, first, last):
        self.go_to(first)
        for _ in range(first, last):
            self.keyboard.press("Shift+ArrowDown")
        self.keyboard.press("Shift+End")

    def quick_fix(self, title):
        action = self.page.locator(".action-widget .monaco-list-row", has_text=title).first

        def offered():
            self.keyboard.press("Control+Period")
            action.wait_for(timeout=ATTEMPT_MS)

        self._retry_menu(offered)
        # The menu ignores the mouse until it has moved.
        action.hover(force=True)
        action.click()

    def _retry_menu(self, open_menu):
        """A menu lists what there was when it opened, so one that lacks an item is opened again."""
        for _ in range(TIMEOUT_MS // ATTEMPT_MS):
            try:
                return open_menu()
            except PlaywrightTimeoutError:
                if self.page.locator(MENUS).count():
                    self.keyboard.press("Escape")
        return open_menu()

    def configure(self, settings):
        (self.folder / ".vscode/settings.json").write_text(json.dumps(settings))

    def _lines(self, within=None):
        return (within or self.editor).locator(".view-line").evaluate_all(_VISIBLE_LINES, HINT)

    def end_hints(self):
        return self.editor.locator(".view-line").evaluate_all(_END_HINTS)

    def inlay_hints(self):
        return [hint.strip() for hint, _ in self._lines() if hint]

    def lines(self, within=None):
        return [text for _, text in self._lines(within)]

    def lens(self, title):
        return self.editor.locator(".codelens-decoration a", has_text=title)

    def is_unsaved(self, name):
        tab = self.page.locator(f'.tab[data-resource-name="{name}"]')
        return "dirty" in tab.get_attribute("class").split()

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def view(self, title):
        self.command(f"Hashline: Focus on {title} View")
        return self.page.locator(".pane", has=self.page.locator(".title", has_text=title))

    def close_everything(self):
        self.keyboard.press("Escape")
        self.command("Notifications: Clear All Notifications")
        if self.panel.is_visible():
            self.command("View: Toggle Panel Visibility")
        tabs = self.page.locator(".editor-group-container .tab")
        while count := tabs.count():
            self.command("View: Revert and Close Editor")
            expect(tabs).to_have_count(count - 1)
