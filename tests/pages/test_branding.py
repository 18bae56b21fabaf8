import pytest

pytestmark = pytest.mark.stack("sqlite")


def test_a_studio_can_brand_override_and_translate_the_site(tmp_path, start_server, connect):
    files = {
        "templates/pages/extra_head.html": '<link rel="stylesheet" href="/static/ours.css">',
        "templates/pages/live/avatar.html": "<b>{{ slot.initial }} 100%</b>",
        "static/ours.css": "body { margin: 1px }",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    server = start_server(
        ROSTRUM_SITE_DIR=str(tmp_path),
        ROSTRUM_SITE_NAME="Kart & Co",
        ROSTRUM_SITE_ACCENT="#c20",
        ROSTRUM_SITE_LOGO="/static/logo.png",
        ROSTRUM_SITE_LANGUAGE="de",
    )
    api = connect(server)
    board = api.new_board(decimals=1)
    board.send("ann", 12345.5, country="SE")
    html = api.get(f"/leaderboards/{board.slug}").text
    for expected in ("Kart &amp; Co", "--accent:#c20", '<img src="/static/logo.png"', "ours.css"):
        assert expected in html
    assert api.get("/static/ours.css").text == files["static/ours.css"]
    polled = api.get(f"/leaderboards/{board.slug}", part="rows").text
    for expected in ("<b>a 100%</b>", "12.345,5", "Schweden"):
        assert expected in polled


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ROSTRUM_SITE_ACCENT", "red}body{"),
        ("ROSTRUM_SITE_LOGO", "http://example.com/logo.png"),
        ("ROSTRUM_SITE_LANGUAGE", "xx"),
        ("ROSTRUM_SITE_DIR", "/no/such/folder"),
    ],
)
def test_a_bad_setting_names_itself(rostrum, name, value):
    finished = rostrum("check", **{name: value})
    assert finished.returncode == 1
    assert finished.stderr.startswith(f"{name} must")
