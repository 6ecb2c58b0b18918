"""The server: what it refuses, how it starts and stops, and the page following its file."""

import http.client
import json
import os
import socket
import sys
import time
from urllib.parse import urlsplit

import pytest
from browser import Server
from conftest import grid

import bnet
from bnet.formats.examples import example_path
from bnet.support import limits

NOTHING = json.dumps({"case": {"findings": [], "params": []}})
CAB = example_path("cab").read_text()


def connect(server, method="GET", path="", body=None, **headers):
    url = urlsplit(server.url)
    connection = http.client.HTTPConnection(url.netloc, timeout=30)
    connection.request(method, path if path[:1] == "/" else url.path + path, body, headers)
    return connection


def status(*arguments, **headers):
    return connect(*arguments, **headers).getresponse().status


def test_only_its_own_page_with_the_secret_gets_in(server):
    url = urlsplit(server.url)
    assert url.hostname == "127.0.0.1"
    assert len(url.path) > 20
    assert status(server) == status(server, Host=f"localhost:{url.port}") == 200
    assert status(server, "POST", "beliefs", NOTHING, Origin=f"http://{url.netloc}") == 200
    for path in ("/", "/beliefs", url.path[:-2] + "/", url.path[:-1] + "x/", "/%ff/"):
        assert status(server, "GET", path) == 403
    for headers in (
        {"Host": f"example.test:{url.port}"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert (
            status(server, **headers)
            == status(server, "POST", "beliefs", NOTHING, **headers)
            == 403
        )


def test_it_serves_nothing_else(server):
    for path in ("model.yaml", "../model.yaml", "%2e%2e/model.yaml", "web/main.js", "engine"):
        assert status(server, "GET", path) == status(server, "POST", path, "{}") == 404
    response = connect(server).getresponse()
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in response.read().decode()


def test_requests_that_are_too_large_or_make_no_sense(server):
    assert status(server, "POST", "beliefs", **{"Content-Length": limits.REQUEST_BYTES + 1}) == 413
    for body in (
        "",
        "[]",
        "{}",
        "[" * 100_000,
        '{"case": 1}',
        '{"case": {"findings": [1], "params": []}}',
    ):
        assert status(server, "POST", "beliefs", body) == 400
    assert status(server, "POST", "beliefs", NOTHING) == 200


def test_a_port_in_use(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = cli("explore", "cab", "--port", port, "--no-browser")
    assert (ran.code, ran.out) == (2, "")
    assert f"port {port}: it is in use" in ran.err


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and scripts")
def test_it_opens_a_browser_and_ctrl_c_ends_it_in_the_midst_of_work(tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o700)
    grid(25).save(path := tmp_path / "grid.yaml")
    with Server(path, "--max-work", "1e14", env=os.environ | {"BROWSER": str(browser)}) as server:
        news = connect(server, path="news").getresponse()
        assert json.loads(news.readline().removeprefix(b"data:")) == {"version": 0, "problems": []}
        while not (opened := tmp_path / "opened").exists() or not opened.read_text():
            assert server.process.poll() is None
            time.sleep(0.02)
        # The browser's argument leads to the page once, and does not hold the secret.
        ticket, page = urlsplit(opened.read_text().strip()), urlsplit(server.url)
        assert ticket.netloc == page.netloc
        assert ticket.path != page.path
        assert status(server, "GET", ticket.path, Origin="http://example.test") == 403
        assert connect(server, path=ticket.path).getresponse().headers["Location"] == page.path
        assert status(server, "GET", ticket.path) == 403

        working = connect(server, "POST", "beliefs", NOTHING)
        assert status(server) == 200
        time.sleep(0.5)
        code, errors = server.interrupt()
        assert working.getresponse().status == 503
    assert (code, errors.count("\n")) == (0, 1), errors


def test_the_page_follows_the_file(explore, server):
    tab = explore("cab", "served").click("Witness: blue")
    server.save(CAB.replace("red: 75%, blue: 25%", "red: 50%, blue: 50%"))
    tab.button("Culprit: blue, 60.0%").wait_for()

    server.path.write_text(CAB.replace("blue: 25%", "blue: 35%"))
    line = CAB.splitlines().index("    table: {red: 75%, blue: 25%}") + 1
    said = tab.text("#problems:has-text('sums to')")
    assert f"line {line}: node 'Culprit'" in said
    assert f"{line} | table: {{red: 75%, blue: 35%}}" in said
    assert tab.click("One more blue").readings()["Culprit: blue"] == "69.2%"

    server.path.unlink()
    tab.page.wait_for_selector("#problems:has-text('cannot read')")
    server.save(CAB.replace("Witness", "Bystander"))
    tab.button("Bystander: blue").wait_for()
    assert "left out: the model has no such node" in tab.settle().text("#findings")
    server.save(CAB)
    tab.button("Culprit: blue, 42.9%").wait_for()
    assert tab.page.locator("#problems").is_hidden()


def test_the_page_follows_the_files_of_parts(explore, server):
    tab, part = explore("cab", "served"), server.path.parent / "lib" / "coin.yaml"
    server.save("nodes: {Left: {use: lib/coin.yaml, label: <b>On the left}}")
    tab.page.wait_for_selector("#problems:has-text('there is no file')")
    part.parent.mkdir()
    part.write_text("nodes:\n  Heads: 25%")
    tab.button("Left.Heads: yes, 25.0%").wait_for()
    assert tab.page.text_content(".instance") == "<b>On the left"
    part.write_text("nodes:\n  Heads: 125%")
    assert "2 | Heads: 125%" in tab.text("#problems:has-text('coin.yaml, line 2')")
    part.write_text("nodes:\n  Heads: 50%")
    tab.button("Left.Heads: yes, 50.0%").wait_for()


def test_a_pinned_query_follows_the_file(explore, server):
    tab = explore("cab", "served").click("Pin Two witnesses")
    server.save(CAB.replace("[blue, blue]", "[blue, red]"))
    tab.page.wait_for_selector("#compare:has-text('25.0%')")
    server.save(CAB.replace("witnesses: 20", "witnesses: 1"))
    assert "42.9%" not in tab.text("#compare:has-text('too few')")


def test_a_control_for_each_param(explore):
    tab = explore("cab", "served").click("Witness: blue")

    def type_in(name, text):
        tab.page.get_by_role("textbox", name=name).fill(text)
        tab.page.keyboard.press("Enter")
        return tab.settle()

    assert type_in("reliability", "3/4").readings()["Culprit: blue"] == "50.0%"
    assert "Witness × 7" in type_in("witnesses", "7").page.text_content("#display")
    assert "cannot be above 1" in type_in("reliability", "120%").text("#failure")
    assert set(tab.readings().values()) == {"no answer"}
    type_in("reliability", "60%").page.get_by_role("slider", name="reliability").fill("90")
    assert tab.open(tab.settle().page.url).readings()["Culprit: blue"] == "75.0%"


def test_one_node_that_cannot_be_answered_leaves_the_others(explore):
    net = bnet.loads("""
        nodes:
          Size: {distribution: "normal(0, 1)"}
          Twice: {value: 2 * Size, range: {edges: [-12, 0, 12]}}
          Large: {states: [yes, no], formula: {yes: Size > 3}}
    """)
    tab = explore(net, "served", "#do.Size=9&select=Twice")
    assert tab.readings()["Large: yes"] == "100%"
    assert "outside its range" in tab.text("#details")
