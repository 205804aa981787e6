"""Real Chromium at a phone's size."""

WIDTH = 360
OFFLINE = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def open_phone(browser, *, script):
    size = {"viewport": {"width": WIDTH, "height": 740}, "is_mobile": True, "has_touch": True}
    return browser.new_context(**size, java_script_enabled=script)
