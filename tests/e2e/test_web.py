"""The journeys of an admin, a grader and a submitter, in headless Chromium. CYCLEJUDGE_SCREENSHOTS names a folder for pictures."""
import os
import shutil

import pytest

from harness import SUM_TESTS, adder, neighbour, until

webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="chromedriver is not installed")

MARKUP = "<img src=x onerror=document.title='run'>"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return until(lambda: self.driver.find_elements("css selector", selector))[0]

    def text(self):
        return self.driver.execute_script("return document.body.innerText")

    def shows(self, *texts):
        try:
            until(lambda: all(text in self.text() for text in texts), 20)
        except AssertionError:
            pytest.fail(f"{texts} are not all in: {self.text()}")

    def click(self, text):
        script = "const it = [...document.querySelectorAll('a, button')].find(e => e.innerText === arguments[0]); it?.click(); return !!it"
        until(lambda: self.driver.execute_script(script, text), 20)

    def press(self, keys):
        webdriver.ActionChains(self.driver).send_keys(keys).perform()

    def sign_in(self, client, place=""):
        self.driver.get(f"{client.url}/{place}")
        self.find("input[type=password]").send_keys(client.token + "\n")

    def look(self, name):
        """In light and dark, and on a phone, where nothing may be wider than the screen."""
        for style, width, scheme in (
            ("dark", 1200, "dark"),
            ("phone", 390, "light"),
            ("light", 1200, "light"),
        ):
            self.driver.execute_cdp_cmd(
                "Emulation.setDeviceMetricsOverride",
                {"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": False},
            )
            self.driver.execute_cdp_cmd(
                "Emulation.setEmulatedMedia",
                {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
            )
            assert self.driver.execute_script("return document.documentElement.scrollWidth") <= width
            if folder := os.environ.get("CYCLEJUDGE_SCREENSHOTS"):
                self.driver.save_screenshot(f"{folder}/{name}-{style}.png")


@pytest.fixture
def page(tmp_path):
    options = webdriver.ChromeOptions()
    for flag in (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
        f"disable-sync disable-dev-shm-usage user-data-dir={tmp_path}/profile"
    ).split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(
        service=webdriver.chrome.service.Service(shutil.which("chromedriver")), options=options
    ) as driver:
        yield Page(driver)
        assert [line for line in driver.get_log("browser") if line["source"] != "network"] == []


def test_an_admin_watches_a_contest(start, page):
    daemon = start()
    page.sign_in(daemon)
    page.shows("There are no problems yet")
    problem = daemon.problem(name="Sum", repeats=3)
    page.click("Sum")
    page.shows("No accepted submission")
    slow = daemon.submit(problem, f"#warning {MARKUP}\n{adder(50000000)}", contestant=MARKUP)
    daemon.submit(problem, adder(), contestant="quick")
    page.shows(MARKUP, "quick")
    assert ("estimated cycles" in page.text()) == (slow["score"]["cycles_source"] == "estimated")
    page.look("ranking")

    page.click("compare")
    page.shows("times as fast as submission 1", "Submission 2")
    page.look("comparison")
    page.click("Submission 1")
    page.shows(f"#warning {MARKUP}", "Repeats of", "Page faults", "Disqualify")
    assert len(
        page.driver.find_elements("css selector", "figure .point")
    ) >= 3 and not page.driver.find_elements("css selector", "img")
    page.look("submission")
    page.click("Disqualify")
    page.shows("Reinstate")
    assert len(daemon.ranking(problem)) == 1

    daemon.send(
        "PUT",
        "/v1/contests/cup",
        {"problems": [problem], "start": "2020-01-01T00:00:00Z", "end": "2099-01-01T00:00:00Z"},
    )
    page.click("Rankings")
    page.click("cup")
    page.shows("quick", "1.000")
    page.click("Host")
    page.shows("Measuring cores", "Doctor's findings", "isolation")
    page.look("host")
    daemon.stop()
    page.shows("cannot be reached")


def test_a_grader_clears_the_queue_from_the_keyboard(start, page):
    daemon = start()
    problem = daemon.problem(SUM_TESTS[:1], repeats=3, limits={"cpu_ms": 5000})
    with neighbour(daemon.get("/v1/host")["cores"]):
        for name in ("one", "two"):
            daemon.submit(problem, adder(40000000), contestant=name)
    first, second = (case["submission"] for case in daemon.get("/v1/review-queue")["submissions"])
    page.sign_in(daemon.role("grader"), "#/review")
    page.shows(f"Submission {first} by", "lost its core", "could change a rank")
    page.look("review")
    page.press("j")
    page.shows(f"Submission {second} by")
    page.press("na cron job\nv")
    voided = until(lambda: daemon.get("/v1/flags", state="voided")["flags"])[0]
    assert (voided["submission"], voided["review"]["note"]) == (second, "a cron job")
    until(lambda: page.press("A") or "Nothing waits for a grader" in page.text())
    assert daemon.get("/v1/flags", state="open")["flags"] == []


def test_a_submitter_sees_its_verdict_and_no_secrets(start, page):
    daemon = start()
    front_end = daemon.role("submitter")
    submission = front_end.submit(daemon.problem(), adder(extra="a += a == 40"))
    page.driver.get(f"{daemon.url}/#/submissions/{submission['id']}")
    page.find("input[type=password]").send_keys("wrong\n")
    page.shows("unknown or revoked")
    page.find("input[type=password]").send_keys(front_end.token + "\n")
    page.shows("WA", "a secret test", "small", "scanf")
    assert "hidden" not in page.text() and "Review" not in page.text() and "Disqualify" not in page.text()
    page.driver.get(f"{daemon.url}/#/submissions/99")
    page.shows("Not found")
    page.click("Sign out submitter")
    page.shows("Sign in")
    assert "default-src 'none'" in daemon.call("GET", "/").headers["Content-Security-Policy"]
