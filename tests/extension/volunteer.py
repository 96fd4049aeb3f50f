"""A scripted reader, with the built extension in a Chromium profile of their own."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from playwright.sync_api import Error

from tests.browser import QUIET, chromium_program
from tests.servers import DIRECT, eventually

FLAGS = [
    *QUIET,
    "--headless",
    "--no-first-run",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-port=0",
    "--window-size=900,700",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]

SET_CLOCK = "now => { Date.now = performance.now = () => now; }"
AFTER_THE_NEXT_SAVE = "new Promise(done => setTimeout(done, 1100)).then(() => chrome.storage.local.get(null))"
LOOK_AWAY = f"""async later => {{
    const {{windowId}} = await chrome.tabs.getCurrent();
    const other = await chrome.tabs.create({{url: "about:blank", windowId}});
    document.onvisibilitychange = () => {{
        if (!document.hidden) return document.title = "Back again";
        ({SET_CLOCK})(later);
        chrome.tabs.remove(other.id);
    }};
}}"""


class Volunteer:
    def __init__(self, playwright, extension, folder):
        self.playwright, self.extension = playwright, Path(extension).absolute()
        self.profile, self.downloads = Path(folder).absolute() / "profile", Path(folder).absolute() / "downloads"
        self.downloads.mkdir(parents=True)
        self.requests, self.errors = [], []

    @contextlib.contextmanager
    def browsing(self, time):
        """Start the browser and open the extension. Its clock stands at `time`, and moves only by `wait`."""
        port_file = self.profile / "DevToolsActivePort"
        port_file.unlink(missing_ok=True)
        command = [chromium_program(), *FLAGS, f"--user-data-dir={self.profile}", f"--load-extension={self.extension}"]
        with subprocess.Popen([*command, "about:blank"], stderr=subprocess.DEVNULL) as process:
            try:
                port = eventually(lambda: port_file.exists() and port_file.read_text().split(), 60)[0]
                self.address, self.now = f"http://127.0.0.1:{port}", 1000 * time
                # Installing opens the extension's page, and --load-extension installs at every start.
                eventually(lambda: any(tab["url"].endswith("/reader.html") for tab in self._tabs()), 60)
                self._attach()
                self.reload()
                yield
                self.page.evaluate(AFTER_THE_NEXT_SAVE)
                with contextlib.suppress(Error):  # The browser may go before it answers.
                    self.session.send("Browser.close")
                process.wait(60)
            finally:
                process.terminate()
        assert self.errors == []

    def _tabs(self):
        with DIRECT.open(f"{self.address}/json/list") as reply:
            return json.load(reply)

    def _attach(self):
        self.browser = self.playwright.chromium.connect_over_cdp(self.address, no_defaults=True)
        self.session = self.browser.new_browser_cdp_session()
        self.session.send("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.downloads)})
        (self.context,) = self.browser.contexts
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.context.on("weberror", lambda error: self.errors.append(str(error.error)))
        (self.page,) = (page for page in self.context.pages if page.url.endswith("/reader.html"))

    def reload(self):
        self.page.reload()
        self.page.locator("section:not([hidden]):not(#elsewhere)").wait_for()
        self.wait(0)

    @property
    def heading(self):
        return self.page.locator("section:not([hidden]) h1").inner_text()

    def press(self, name):
        """Work a button by keyboard."""
        button = self.page.get_by_role("button", name=name).first
        button.focus()
        button.press("Enter")

    def wait(self, seconds):
        self.now += 1000 * seconds
        self.page.evaluate(SET_CLOCK, self.now)

    def scroll_to(self, share):
        """Bring this share of the text above the bottom of the window."""
        self.page.evaluate(
            """share => new Promise(scrolled => {
                const {top, height} = document.getElementById("text").getBoundingClientRect();
                const before = scrollY;
                addEventListener("scroll", scrolled, {once: true});
                scrollBy(0, Math.ceil(top + share * height - innerHeight));
                if (scrollY === before) scrolled();
            })""",
            share,
        )

    def read(self, seconds, share=1):
        self.scroll_to(share)
        self.wait(seconds)

    def rate(self, rating, about=None):
        self.page.get_by_role("radio", name=str(rating)).check()
        if about:
            self.page.get_by_label("Which chapter").select_option(label=about)

    def look_away(self, seconds):
        """Spend some time in another tab. Playwright lets go meanwhile, since it keeps every tab visible."""
        self.now += 1000 * seconds
        self.page.evaluate(LOOK_AWAY, self.now)
        self.browser.close()
        eventually(lambda: any(tab["title"] == "Back again" for tab in self._tabs()), 60)
        self._attach()
        self.page.evaluate("() => { document.title = 'Reading'; document.onvisibilitychange = null; }")

    def read_again(self, title):
        self.press("Stories")
        self.page.get_by_text("Read a chapter again", exact=True).press("Enter")
        self.page.get_by_role("button", name=title, exact=True).press("Enter")

    def comment(self, text):
        self.page.get_by_label("A comment").fill(text)

    def export(self, to=None):
        """Download the log, and move the file to a folder if one is given. Returns its content."""
        self.press("Your log")
        self.press("Export")
        file = eventually(lambda: next(self.downloads.glob("reading-log-*.json"), None), 30)
        content = file.read_bytes()
        file.unlink()
        if to:
            to.mkdir(parents=True, exist_ok=True)
            (to / file.name).write_bytes(content)
        return json.loads(content)

    def stored(self):
        """Whatever any of the browser's stores holds for the extension."""
        found = self.page.evaluate(
            """async () => ({
                local: await chrome.storage.local.get(null),
                session: await chrome.storage.session.get(null),
                sync: await chrome.storage.sync.get(null),
                web: {...localStorage, ...sessionStorage},
                databases: await indexedDB.databases(),
                caches: await caches.keys(),
                cookies: document.cookie,
            })"""
        )
        return {name: content for name, content in found.items() if content}

    def files_with(self, text):
        """The files of the browser's profile that hold this text."""
        found = []
        for path in self.profile.rglob("*"):
            with contextlib.suppress(OSError):  # It is a folder, or a running browser has just removed it.
                if text.encode() in path.read_bytes():
                    found.append(path)
        return found
