"""`netsiege.assess`, its report in a browser, and `env.cut_edges`."""

import copy
import csv
import io

import numpy as np
import pandas
import pytest
from browser import PHONE, assert_fits_every_reader
from common import command, library

import netsiege

FORMULA, MARKUP = '=HYPERLINK("x")', "</script><img src=x onerror=alert(1)>"
#: A chain from the entry node to the database, with a branch of twelve more hosts.
CHAIN = ["web", FORMULA, MARKUP, "données, 🗄️"]
GAME = {"entry": CHAIN[:1], "high_value": CHAIN[-1:], "policy": "idle", "device": "cpu"}


@pytest.fixture(scope="module")
def assessed(tmp_path_factory):
    folder, graph = tmp_path_factory.mktemp("assess"), library("networkx").path_graph(CHAIN)
    graph.add_edges_from(("web", f"desk-{number}") for number in range(12))
    outputs = {"out": folder / "report.html", "csv": folder / "tables"}
    untouched = {"allow": "harden,disconnect", "exclude": "web,*", "what_if": f"harden {FORMULA}"}
    return netsiege.assess(graph, 1, episodes=128, **untouched, **outputs, **GAME), folder


def test_python_gives_what_the_command_prints_and_pandas_takes_its_lists():
    found = netsiege.assess("ring:nodes=8", 1, allow="cut", episodes=64, seed=3, device="cpu")
    options = "--changes 1 --allow cut --episodes 64 --seed 3 --device cpu"
    assert found == command("assess --network ring:nodes=8", options)
    tables = [pandas.DataFrame(found[key]) for key in ("nodes", "edges", "baselines")]
    assert [len(table) for table in tables] == [8, 8, 5]
    assert 0 < tables[0]["falls"].min() and found["candidates"] == 8
    assert found["summary"][-1].startswith("The entry points and high-value hosts are drawn")


def test_another_game_takes_the_place_of_the_default():
    def summary(**game):
        return netsiege.assess("ring:nodes=20", 0, episodes=32, device="cpu", **game)["summary"][0]

    short = {"game_rules.max_steps": 7}
    assert summary().endswith("takes a high-value host within 50 steps.")
    assert summary(overrides=short).endswith("within 7 steps.")
    assert summary(game_mode="dcbo").endswith("within 25 steps.")
    assert "at once within 7 steps" in summary(task="outbreak-100-v1", overrides=short)


def test_no_route_is_named_where_a_high_value_host_wins_red_nothing():
    def routes(**losses):
        overrides = {"game_rules.blue_loss_condition": losses}
        game = GAME | {"entry": "0", "high_value": "1", "overrides": overrides}
        return netsiege.assess("ring:nodes=4", 0, episodes=32, **game)["routes"]

    assert routes(high_value_node_lost=True)
    assert not routes(high_value_node_lost=False, n_percent_nodes_lost={"use": True, "value": 0.7})


def test_bad_arguments_are_refused(tmp_path):
    network = tmp_path / "edges.csv"
    network.write_text("a,b\nb,c\n")
    for error, cause, options in [
        (TypeError, "num_envs", {"num_envs": 3}),
        (TypeError, "policy", {"policy": lambda observation, info: 0}),
        (ValueError, "allow", {"allow": "patch"}),
        (ValueError, "changes", {"changes": -1}),
        (ValueError, "which is an input", {"csv": tmp_path}),
    ]:
        with pytest.raises(error, match=cause):
            netsiege.assess(network, **options)


def test_names_stay_text_in_the_csv_files(assessed):
    found, folder = assessed
    cells = {}
    for path in (folder / "tables").iterdir():
        cells[path.stem] = list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"))))
        assert not [cell for row in cells[path.stem] for cell in row if cell.startswith("=")]
    assert sorted(cells) == ["baselines", "edges", "nodes", "plan", "routes"]
    falls = {row[0]: float(row[1]) for row in cells["nodes"][1:]}
    assert falls[f"'{FORMULA}"] == pytest.approx(found["nodes"][1]["falls"], abs=1e-6)
    assert {MARKUP, CHAIN[-1]} < falls.keys()


def test_the_report_starts_with_its_findings_and_fits_every_reader(assessed, open_page):
    found, folder = assessed
    assert_fits_every_reader(open_page, folder / "report.html")
    page = open_page(folder / "report.html", PHONE)
    assert page.locator("#summary p").all_inner_texts() == found["summary"]
    assert page.locator("#summary").bounding_box()["y"] < 200
    assert page.locator("#model p").all_inner_texts() == found["assumptions"]
    assert page.locator("#routes td").first.inner_text() == " → ".join(CHAIN)
    assert page.locator("img").count() == 0
    assert CHAIN[-1] in found["cut_off"] and "off from the rest" in " ".join(found["summary"])


def test_a_table_sorts_grows_and_is_searched_by_keyboard(assessed, open_page):
    found, folder = assessed
    page = open_page(folder / "report.html")
    table = page.locator("#nodes")
    names = table.locator("td:first-child")
    assert names.all_inner_texts()[0] == "web" and names.count() == 12
    table.get_by_role("button", name="Show more").press("Enter")
    table.get_by_role("button", name="At step").press("Enter")
    by_step = sorted(found["nodes"], key=lambda host: -host["falls_at"])
    assert names.all_inner_texts() == [host["name"] for host in by_step]
    table.get_by_role("button", name="Host").press("Enter")
    table.get_by_role("searchbox").fill("desk-1")
    assert names.all_inner_texts() == ["desk-1", "desk-10", "desk-11"]
    with page.expect_download() as download:
        table.get_by_role("link").press("Enter")
    assert download.value.path().read_bytes() == (folder / "tables/nodes.csv").read_bytes()


def test_the_map_is_coloured_by_risk_and_shows_the_plan(assessed, open_page):
    page = open_page(assessed[1] / "report.html")

    def colour_at(node):
        read = "(node) => [...pen.getImageData(hosts[node].left, hosts[node].top, 1, 1).data]"
        return page.evaluate(read, node)[:3]

    never, often, plan = [0xD3, 0xDC, 0xE8], [0x96, 0x14, 0x46], [0x00, 0x64, 0xC8]
    page.wait_for_function("hosts[0].left")
    assert colour_at(0) == often and colour_at(3) != never
    has = "(rgba) => new Uint32Array(pen.getImageData(0, 0, 999, 999).data.buffer).includes(rgba)"
    assert page.evaluate(has, int.from_bytes(bytes([*plan, 255]), "little"))
    page.get_by_label("After the plan").press("Space")
    assert colour_at(3) == never
    page.get_by_label("Find a host").fill("DONN")
    assert page.locator("#chosen").inner_text().endswith("and in 0.0% after the plan.")
    for key in "+++":
        page.locator("#map").press(key)
    assert page.evaluate("hosts[3].left - canvas.clientWidth / 2") == 0


def test_each_environment_has_its_own_cuts(tmp_path):
    sure = {"red.agent_attack.always_succeeds": True, "game_rules.max_steps": 40}
    game = {"entry": [0], "high_value": [3], "overrides": sure, "autoreset_mode": "disabled"}
    env = netsiege.make_vec("ring:nodes=6", num_envs=3, device="cpu", seed=0, **game)

    def lost(env):
        return (~env.evaluate("idle", per_episode=True)["won"]).ravel().tolist()

    env.cut_edges(np.array([[[1, 2], [5, 4]], [[1, 2], [-1, -1]], [[0, 1], [0, 5]]], np.int32))
    assert lost(env) == lost(copy.deepcopy(env)) == [False, True, False]
    netsiege.record(env, "idle", tmp_path / "cut", episodes=1)
    assert netsiege.Dataset(tmp_path / "cut").to_pandas().query("not won")["env"].tolist() == [1]
    for index, edges in enumerate([4, 5]):
        netsiege.view(env, "idle", tmp_path / "cut.html", index=index)
        assert f'"edge_count":{edges},' in (tmp_path / "cut.html").read_text()
    env.cut_edges([(2, 3), (3, 4)])
    assert lost(env) == [False] * 3
    env.cut_edges([])
    assert lost(env) == [True] * 3
    for pairs in [[0, 1], [[0.5, 1]], [[0, 2]], np.zeros((2, 1, 2), int), [[0, 1, 2]]]:
        with pytest.raises(ValueError, match="pairs"):
            env.cut_edges(pairs)
