import json

import pyromark
import pytest
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from nightdesk.delivery import channel_markup, channels, sending
from nightdesk.delivery.sending import Notification

LINK = "https://desk.example.invalid/?k=a_b-c._d_&x=1"
WORDS = "<b>bold</b> *star* [a](b) <!channel> @everyone & más"
NOTE = Notification("a title", lambda limit: f"Needs you:\n- {WORDS}\nDecide: {LINK}", LINK)


def send(url, message=NOTE):
    ((_, error),) = sending.send(channels.from_urls([url]), message)
    assert error is None


def dressed(url, text):
    return channel_markup.format_note(channels.from_urls([url])[0].service(), "a title", text)


def test_ntfy_gets_plain_text_a_title_and_a_link_to_tap(phone):
    send(phone.url)
    (got,) = phone.messages()
    assert (got["title"], got["message"], got["click"]) == ("a title", NOTE.text(None), LINK)
    assert "icon" not in got


@pytest.mark.parametrize("letter", ["a", "é", "語", "🌙"])
def test_a_long_note_reaches_ntfy_as_one_message_with_its_link(phone, letter):
    send(phone.url, Notification("t", lambda limit: letter * ((limit or 6000) - len(LINK) - 1) + " " + LINK))
    (got,) = phone.messages()
    assert got["message"].endswith(f"{letter} {LINK}")
    assert 1500 < len(got["message"].encode()) <= 4095


def test_mail_has_a_link_and_shows_markup_as_text(inbox):
    send(inbox.url)
    (mail,) = inbox
    page = mail.get_body(("html",)).get_content()
    assert mail["Subject"] == "a title"
    assert f'<a href="{LINK.replace("&", "&amp;")}">' in page
    assert "Needs you:<br>" in page and "&lt;b&gt;bold&lt;/b&gt;" in page
    assert LINK in mail.get_body(("plain",)).get_content()


def test_markdown_renders_to_the_same_words_and_one_link(phone):
    send(phone.url + "&format=markdown")
    page = pyromark.html(phone.messages()[0]["message"])
    assert "&lt;b&gt;bold&lt;/b&gt; *star* [a](b)" in page
    assert page.count("<a ") == 1 and f'href="{LINK.replace("&", "&amp;")}"' in page


def test_telegram_gets_only_tags_that_it_knows(web, monkeypatch):
    monkeypatch.setattr(NotifyTelegram, "notify_url", f"http://{web.address}/bot")
    send("tgram://123456789:abcdefg_hijklmnop/42")
    text = json.loads(web.bodies[0])["text"]
    assert "<br" not in text and "Needs you:\r\n- &lt;b&gt;bold" in text
    assert f'<a href="{LINK.replace("&", "&amp;")}">' in text


def test_slack_calls_nobody(web, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{web.address}")
    send("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ?image=no")
    text = json.loads(web.bodies[0])["attachments"][0]["text"]
    assert "<!channel>" not in text and "@everyone" not in text and "\\" not in text
    assert text.startswith("Needs you:\n- &lt;b&gt;bold") and text.endswith(LINK.replace("&", "&amp;"))


def test_a_small_channel_asks_for_a_shorter_note():
    got = dressed("pover://user@token", lambda limit: "x" * ((limit or 3000) - len(LINK) - 1) + " " + LINK)
    assert 900 < len(got.body) <= 1024 and got.body.endswith(LINK)


def test_a_link_that_cannot_fit_is_left_out_whole():
    assert dressed("pover://user@token", lambda _: f"Decide: {LINK}{'x' * 2000}").body == "Decide:"
