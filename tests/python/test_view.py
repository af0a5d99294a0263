"""Replays, in a real browser."""

import io
import itertools
import json
import re

import numpy as np
import pytest
from browser import PHONE, assert_fits_every_reader, cut_off
from common import SET_BUSY, command, in_process, library
from PIL import Image

import netsiege

#: Red can't fail and nothing spreads by chance, so on a line it takes one node a step.
CERTAIN = (
    "--set red_always_succeeds=true --set red_can_naturally_spread=false"
    " --set red_uses_do_nothing_action=false --set days_required_for_zero_day=2"
)


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    """Makes the replay of a one-way line, from `gate` through `mail` and `files` to `vault`."""
    folder, numbers = tmp_path_factory.mktemp("replays"), itertools.count()
    (folder / "line.csv").write_text("source,target\ngate,mail\nmail,files\nfiles,vault\n")

    def view(options):
        out = folder / f"{next(numbers)}.html"
        game = "--directed --entry gate --high-value vault --network"
        in_process("view", game, folder / "line.csv", CERTAIN, options, "--out", out)
        return out

    return view


@pytest.fixture(scope="module")
def scanning(view):
    """Blue scans, and sees nothing until it does."""
    return view("--policy constant:0 --env 5 --set chance_to_immediately_discover_intrusion=0")


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Many defenders and many alarms, so that every list is long."""
    out = tmp_path_factory.mktemp("crowd") / "page.html"
    game = "--network enterprise:nodes=60 --defenders 12 --set blue.false_alarm.seen=0.5"
    in_process("view", game, "--red valid --policy clean --steps 12 --out", out)
    return out


def picture(page, name):
    return page.evaluate(f"document.getElementById('{name}').toDataURL()")


def story(page, step):
    page.fill("#scrubber", str(step))
    return page.inner_text("#attack"), page.inner_text("#action")


def hover(page, name, node):
    x, y = page.evaluate(f"[xs[{node}], ys[{node}]]")
    page.hover(f"#{name}", position={"x": x, "y": y})
    return page.inner_text("#tip")


def texts_drawn(page, name):
    """The box of each piece of text that a redraw puts on a canvas."""
    return page.evaluate(
        """(name) => {
          const [context, boxes] = [document.getElementById(name).getContext("2d"), []];
          context.fillText = (text, x, y) => boxes.push([text, x, y, context.measureText(text).width]);
          draw();
          return boxes;
        }""",
        name,
    )


def test_an_agents_attacks_are_told(open_page, view):
    # Red's actions are do_nothing, and then an attack and a zero day for each node.
    page = open_page(view("--red constant:1 --policy constant:0 --steps 2"))
    assert "against red (constant:1)" in page.inner_text("#title")
    assert story(page, 1)[0].startswith("Red attacks gate, and takes it.")
    assert story(page, 2)[0] == "Red does nothing."


def test_every_node_that_a_wave_takes_is_told(open_page, tmp_path):
    game = "--red sine-wave --policy clean --seed 1 --set game_rules.max_steps=30"
    in_process(
        "record --device cpu --envs 1 --steps 30 --state", game, CERTAIN, "--out", tmp_path / "data"
    )
    in_process("view", tmp_path / "data", "--out", tmp_path / "page.html")
    data, page = netsiege.Dataset(tmp_path / "data"), open_page(tmp_path / "page.html")
    assert "against red (sine-wave)" in page.inner_text("#title")
    held, stock = data["state_compromised"][:, 0], data["state_zero_days"][:, 0]
    gains = (held[1:] & ~held[:-1])[: page.evaluate("last") - 1]
    assert gains.sum(1).max() > 1
    names = np.array(page.evaluate("names"))
    for step in np.flatnonzero(gains.any(1))[:8]:
        story(page, step + 1)
        for more in page.locator("#attack button").all():
            more.click()
        told = page.inner_text("#attack").split(". ")[0]
        assert set(names[gains[step, : len(names)]]) <= set(re.findall(r"\d+", told))
        assert "zero day" in told or stock[step + 1] >= stock[step]


def test_each_defender_has_a_zone_and_a_line(open_page, view):
    alarms = "--set blue.false_alarm.seen=1 --set chance_to_immediately_discover_intrusion=0"
    page = open_page(view(f"--defenders 2 --policy clean --red constant:0 --steps 2 {alarms}"))
    assert story(page, 1)[1].count("false alarm from gate, mail, files and vault") == 1
    assert page.locator("#defenders li").all_inner_texts() == [
        "Defender 0 scans.",
        "Defender 1 scans.",
    ]
    assert hover(page, "truth", 0).startswith("gate: safe; entry; false alarm;")
    assert hover(page, "sight", 0).startswith("gate: compromised, seen;")
    assert "alarm" not in page.inner_text("#tip")
    owner = page.inner_text("#tip")[-1]
    story(page, 2)
    lines = page.locator("#defenders li").all_inner_texts()
    assert re.fullmatch(
        r"Defender . makes (gate|mail) safe, which was not compromised.", lines[int(owner)]
    )
    page.select_option("#viewer", owner)
    assert hover(page, "sight", 3) == "vault: outside this defender's zone"
    assert page.inner_text("#sight-count") == "2 seen, of the team's 4"


def test_the_scrubber_shows_the_recorded_episode(open_page, tmp_path):
    record = "record --device cpu --envs 3 --episodes 2 --state --policy valid"
    in_process(record, SET_BUSY, "--out", tmp_path / "data")
    report = command("view", tmp_path / "data", "--env 2 --episode 1 --out", tmp_path / "page.html")
    data = netsiege.Dataset(tmp_path / "data")
    start = (data["terminated"] | data["truncated"])[:, 2].argmax() + 1
    page, totals = open_page(tmp_path / "page.html"), set()
    for step in (report["steps"] - 1, 1, 3):
        page.fill("#scrubber", str(step))
        held, total = (
            data[f"state_{key}"][start + step, 2].sum() for key in ("compromised", "present")
        )
        assert page.inner_text("#truth-count").startswith(f"{held} of {total} compromised")
        assert f"reward {data['rewards'][start + step - 1, 2]:.2f}" in page.inner_text("#action")
        totals.add(total)
    assert max(totals) > 18, "no decoy was counted"
    page.fill("#scrubber", str(report["steps"] - 1))
    page.click("#play")
    library("playwright.sync_api").expect(page.locator("#action")).to_contain_text("Blue has")


def test_each_step_is_told_in_words(open_page, scanning):
    page = open_page(scanning)
    assert (
        page.title()
        == "Blue (constant:0) against red (scripted) in game mode default, environment 5"
    )
    assert story(page, 0)[0] == "Red can enter at gate."
    assert story(page, 1) == (
        "Red spends a zero day, and takes gate. Red's position is now gate.",
        "Blue scans. It now sees red on gate. It gets reward 0.50.",
    )
    assert story(page, 3)[0] == "Red takes files. Red's position is now files."
    red, blue = story(page, 4)
    assert red.startswith("Red spends a zero day, and takes vault.") and "has lost" in blue
    assert "lost in step 4, because red took vault, of high value" in page.inner_text("#outcome")


def test_a_node_that_is_taken_and_cleaned_in_one_step_is_told(open_page, view):
    # With no wait, red earns a zero day in the very step that it spends one.
    rules = "--set max_steps=4 --set grace_period_length=1 --set days_required_for_zero_day=0"
    page = open_page(view(f"--policy constant:2 {rules}"))
    red, blue = story(page, 1)
    assert "grace period" in red and blue.startswith("Blue makes gate safe, which was not")
    red, blue = story(page, 3)
    assert red == "Red spends a zero day, and takes gate." and "which removes red" in blue
    assert page.inner_text("#outcome").startswith("Blue won, because it lasted all 4 steps.")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--set lose_when_all_nodes_lost=true", "step 4, because red held every node"),
        (
            "--set lose_when_n_percent_of_nodes_lost=true"
            " --set percentage_of_nodes_compromised_equals_loss=0.5",
            "step 2, because red held 2 of 4 nodes, and the limit is 50%",
        ),
        ("--set lose_when_target_node_lost=true --set red_target_node=files", "its target, files"),
        ("--steps 3", "goes on after these 3 steps"),
    ],
)
def test_the_ending_gives_its_cause(open_page, view, options, cause):
    page = open_page(
        view(f"--policy constant:0 --set lose_when_high_value_node_lost=false {options}")
    )
    assert cause in page.inner_text("#outcome")


def test_a_loss_by_isolation_is_told_with_the_nodes_that_are_down(open_page, view):
    share = "game_rules.blue_loss_condition.n_percent_nodes_lost"
    rules = f"--set {share}.use=true --set {share}.value=0.5 --set {share}.counts_isolated=true"
    # Action 12 isolates `vault`, and red takes `gate`.
    page = open_page(view(f"{rules} --set blue_uses_isolate_node=true --policy constant:12"))
    assert "3 of 4 nodes were compromised or isolated" in page.inner_text("#outcome")
    assert "isolated node is down too" in page.inner_text("#rules")
    page.fill("#scrubber", "1")
    assert page.inner_text("#isolation-now") == "1; down (dashed) 2"


def test_a_decoy_is_placed_in_words(open_page, view):
    page = open_page(view("--policy constant:2 --set blue_uses_deceptive_nodes=true"))
    assert story(page, 1)[1].startswith("Blue places decoy 0 between files and vault.")
    assert story(page, 2)[1].startswith("Blue does nothing.")


def test_blues_map_shows_only_what_blue_knows(open_page, view):
    blind = "--set chance_to_immediately_discover_intrusion=0 --set attacked_nodes=false"
    idle = "--policy constant:99 --set attacking_nodes=false --set vulnerabilities=false"
    page = open_page(view(f"{blind} {idle}"))
    start = picture(page, "sight")
    assert hover(page, "truth", 1).startswith("mail: safe; vulnerability")
    page.evaluate("seek(2)")
    assert page.inner_text("#tip").startswith("mail: compromised, unseen")
    assert hover(page, "sight", 1) == "mail: looks safe"
    assert picture(page, "sight") == start


def test_one_way_edges_have_arrows(open_page, scanning):
    page = open_page(scanning)
    assert page.evaluate("[replay.arrows, replay.edges]") == [[0, 1, 1, 2, 2, 3], []]
    arrows = picture(page, "truth")
    page.evaluate("[replay.arrows, replay.edges] = [[], replay.arrows]; redraw()")
    assert picture(page, "truth") != arrows


def test_a_node_is_found_with_its_history(open_page, view):
    slow = (
        "--set chance_to_discover_intrusion_on_scan=0.1 --set lose_when_high_value_node_lost=false"
    )
    page = open_page(
        view(f"--policy clean --set chance_to_immediately_discover_intrusion=0 {slow}")
    )
    page.fill("#search", "GAT")
    fell, seen, cleaned = page.locator("#history li").all_inner_texts()[:3]
    step = int(re.fullmatch(r"Step (\d+): Blue sees that it is compromised.", seen)[1])
    assert fell == "Step 1: Red takes it." and step > 1
    assert cleaned.endswith(": Blue makes gate safe, which removes red from it.")
    jumps = [("#fell", 1, "unseen"), ("#noticed", step, "seen"), ("#history button", 1, "unseen")]
    for button, step, state in jumps:
        page.locator(button).first.click()
        assert page.input_value("#scrubber") == str(step)
        assert page.inner_text("#chosen-facts").startswith(f"gate: compromised, {state}")
    page.fill("#search", "nowhere")
    assert "No node" in page.inner_text("#chosen-facts") and page.is_disabled("#fell")


def test_curves_have_numbered_axes(open_page, scanning):
    numbers = [text for text, *_ in texts_drawn(open_page(scanning), "compromise")]
    assert numbers == [*"01234", "step", *"01234"]


def test_maps_zoom_by_keyboard_and_touch(open_page, scanning):
    page = open_page(scanning, PHONE)
    page.press("#truth", "+")
    zoomed = picture(page, "truth")
    page.press("#truth", "ArrowLeft")
    assert page.inner_text("#zoom")[:-1] == "1.5" and picture(page, "truth") != zoomed
    page.press("#truth", "0")
    box, screen = page.locator("#truth").bounding_box(), page.context.new_cdp_session(page)
    for kind, reach in [("Start", 40), ("Move", 80), ("Move", 120), ("End", 0)]:
        fingers = [{"x": 190 + side * reach, "y": box["y"] + 100} for side in (-1, 1) if reach]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    library("playwright.sync_api").expect(page.locator("#zoom")).to_have_text(re.compile(r"^3\D$"))


def test_labels_do_not_overprint_on_a_phone(open_page, tmp_path):
    in_process("view --network enterprise:nodes=60 --steps 2 --out", tmp_path / "page.html")
    labels = texts_drawn(open_page(tmp_path / "page.html", PHONE), "truth")
    assert len(labels) > 5
    for (_, x, y, wide), (_, u, v, other) in itertools.combinations(labels, 2):
        assert x + wide <= u or u + other <= x or abs(y - v) >= 11


def test_a_replay_fits_every_reader(open_page, crowd):
    assert_fits_every_reader(open_page, crowd)
    page = open_page(crowd, PHONE)
    page.fill("#search", "host-0-1")
    for step in (1, 5, 12):
        story(page, step)
        assert page.locator("#story").bounding_box()["height"] > 200
        assert cut_off(page, "Height") == []


def test_every_long_list_opens_by_keyboard(open_page, crowd):
    page = open_page(crowd)
    story(page, 1)
    alarms = page.evaluate("nodesWhere((word) => word & ALARM).map(labelOf)")
    more = page.locator("#action button").last
    assert more.inner_text() == f"{len(alarms) - 3} more"
    more.press("Enter")
    assert all(name in page.inner_text("#action") for name in alarms)
    page.keyboard.press("Enter")
    assert alarms[-1] not in page.inner_text("#action")
    page.locator("#defenders > li").last.locator("button").press("Enter")
    assert page.inner_text("#defenders").count("Defender ") == 12


def test_an_alarm_is_false_only_until_red_takes_its_node(open_page, view):
    rules = "--set blue.false_alarm.seen=1 --set chance_to_immediately_discover_intrusion=0"
    page = open_page(view(f"--policy idle {rules}"))
    story(page, 2)
    assert page.inner_text("#truth-count") == "2 of 4 compromised; 2 false alarms"
    assert hover(page, "truth", 1).startswith("mail: compromised, seen")
    assert "alarm" not in page.inner_text("#tip")
    # Blue never sees gate, and takes the three alarms for compromises.
    assert page.inner_text("#sight-count") == "3 seen"
    assert page.evaluate("frames.map((frame) => frame.seen)") == [0, 3, 3, 3, 3]
    page.fill("#search", "mail")
    assert "Step 2: Its alarm is now true." in page.inner_text("#history")


def test_spread_is_not_told_as_an_agents_deed(open_page, view):
    spread = "--set red_can_naturally_spread=true --set chance_to_spread_to_unconnected_node=1"
    page = open_page(view(f"--red constant:0 --policy idle {spread}"))
    assert story(page, 1)[0] == (
        "Red does nothing. The infection spreads by itself to gate, mail, files and vault."
    )


def test_a_task_is_explained_and_its_actions_are_told_by_kind(open_page, tmp_path):
    game = "--task outbreak-1k-v1 --network ring:nodes=1000 --actions-per-step 4"
    in_process("view", game, "--policy contain --steps 30 --out", tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert re.search(
        r"4 actions a step. Blue wins if it lasts \d+ steps. It loses if red holds \d+% of",
        page.inner_text("#rules"),
    )
    assert "high value" not in page.inner_text("#legend") and page.is_hidden("#defenders")
    for step in range(1, 31, 6):
        told = story(page, step)[1].split(" It now")[0].split(" It gets")[0]
        acted_on = {action["node"] for action in page.evaluate("frames[step].actions")} - {-1}
        assert set(map(int, re.findall(r"\b\d+\b(?! times)", told))) == acted_on
        assert told.count("isolates") <= 1 and "-0.00 " not in page.inner_text("#action")


OWN_RULES = """
struct Own { wait: u32, root: u32 }
fn with_own(me: Node, own: Own) -> Node {
    return Node(me.compromised, me.seen, me.isolated, me.vulnerability, own);
}
fn blue_patch(n: u32, me: Node) -> Node {
    return with_own(me, Own(select(me.own.wait, 3, steps_played() == 0), me.own.root));
}
fn red_dig_in(n: u32, me: Node) -> Node {
    return Node(me.compromised || steps_played() == 0, false, false, 0, Own(me.own.wait, 200));
}
fn each_step(n: u32, me: Node) -> Node {
    if me.own.wait == 1 { return Node(false, false, false, 0, Own(0, 0)); }
    return with_own(me, Own(max(me.own.wait, 1) - 1, me.own.root));
}
fn loses(n: u32, me: Node) -> bool { return steps_played() == 4; }
"""


def test_a_users_own_actions_fields_and_loss_are_told(open_page, view, tmp_path):
    rules = tmp_path / "own.wgsl"
    rules.write_text(OWN_RULES)
    # Each side's last kind of action, on gate.
    page = open_page(view(f"--own-rules {rules} --policy constant:3 --red constant:3"))
    red, blue = story(page, 1)
    assert red.startswith("Red plays dig_in on gate, and takes it.")
    assert blue.startswith("Blue plays patch on gate.")
    assert hover(page, "truth", 0).endswith("; wait 2; root 200")
    assert "wait" not in hover(page, "sight", 0)
    page.select_option("#field", label="Show root")
    assert "gate (root 200)" in [text for text, *_ in texts_drawn(page, "truth")]
    assert "By the game's own rules, blue gets gate back." in story(page, 3)[1]
    page.fill("#search", "gate")
    page.click("#history li:last-child button")
    history = page.inner_text("#history")
    assert "Step 2: Its wait becomes 1." in history and "Step 3: It becomes safe." in history
    assert "lost in step 5, because the game's own rules say so" in page.inner_text("#outcome")


def test_a_jump_takes_this_step_first_and_then_the_next(open_page, view):
    # Red takes gate in every step, and blue cleans it.
    page = open_page(view("--policy constant:2 --set days_required_for_zero_day=0 --steps 9"))
    page.fill("#search", "gate")
    story(page, 3)
    for step in "345":
        page.click("#fell")
        assert page.input_value("#scrubber") == step
    page.click("#history li:last-child button")
    assert page.inner_text("#history").count("Red takes it") == 9


def test_zooming_keeps_the_node_that_was_found(open_page, crowd):
    page = open_page(crowd, PHONE)
    page.fill("#search", "host-0-1")
    changes = [lambda: page.click("#zoom-in"), lambda: page.press("#truth", "+")] * 3
    for change in [*changes, lambda: page.select_option("#layout", "grid")]:
        change()
        place, middle = page.evaluate("[[xs[view.chosen], ys[view.chosen]], middle()]")
        assert place == pytest.approx(middle, abs=0.1)


def test_a_long_label_is_cut_between_whole_characters(open_page, tmp_path):
    family = "\U0001f469\u200d\U0001f469\u200d\U0001f467"
    names = ["a" * 22 + family * 5, "b" * 21 + family * 3]
    (tmp_path / "two.csv").write_text("source,target\n" + ",".join(names), encoding="utf-8")
    in_process("view --steps 1 --network", tmp_path / "two.csv", "--out", tmp_path / "page.html")
    labels = {text for text, *_ in texts_drawn(open_page(tmp_path / "page.html"), "truth")}
    assert labels == {"a" * 22 + family + "…", names[1]}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_nodes_states_differ_under_colour_blindness(open_page, scanning, scheme):
    page = open_page(scanning, scheme=scheme)
    eyes, legend = page.context.new_cdp_session(page), page.locator("#legend").bounding_box()
    boxes = [swatch.bounding_box() for swatch in page.locator("#legend canvas").all()[:3]]
    points = [(box["x"] - legend["x"] + 12, box["y"] - legend["y"] + 12) for box in boxes]
    for kind in ("protanopia", "deuteranopia", "tritanopia", "none"):
        eyes.send("Emulation.setEmulatedVisionDeficiency", {"type": kind})
        seen = Image.open(io.BytesIO(page.screenshot(clip=legend))).convert("RGB")
        colours = np.array([seen.getpixel(point) for point in [*points, (0, 0)]], float)
        for a, b in itertools.combinations(colours, 2):
            assert np.linalg.norm(a - b) > 60, (kind, a, b)


def test_a_large_network_is_drawn_in_both_layouts(open_page, tmp_path):
    in_process("view --network watts-strogatz:nodes=9000 --steps 100 --out", tmp_path / "page.html")
    page, pictures = open_page(tmp_path / "page.html"), set()
    for layout in ("grid", "graph"):
        page.select_option("#layout", layout)
        for step in ("1", "100"):
            page.fill("#scrubber", step)
            pictures.add(picture(page, "truth"))
        pictures.add(picture(page, "sight"))
    assert len(pictures) == 6


def test_an_animation_has_a_frame_for_each_step(tmp_path):
    played = command("view --policy constant:0 --steps 6 --out", tmp_path / "replay.GIF")
    env = netsiege.make_vec(device="cpu", seed=0)
    env.reset(seed=0)
    for _ in range(played["steps"]):
        env.step([0])
    with Image.open(tmp_path / "replay.GIF") as animation:
        assert animation.n_frames == played["steps"] + 1
        animation.seek(played["steps"])
        last = np.asarray(animation.convert("RGB"), int)
    # Only the animation has a bar along the bottom, and its palette rounds the outlines.
    assert (np.abs(last - env.render_one())[:-4].max(axis=2) > 40).mean() < 0.001


def test_names_stay_text(open_page, tmp_path):
    names = ["</script><b>x</b>", "<!--<script>", "<img src=x onerror=alert(1)>"]
    edges = [{"source": a, "target": b} for a in names for b in names if a < b]
    network = tmp_path / "<b>.json"
    network.write_text(json.dumps({"nodes": [{"id": name} for name in names], "edges": edges}))
    in_process("view --policy constant:2 --network", network, "--out", tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    page.fill("#scrubber", "1")
    page.fill("#search", "<b>")
    assert names[0] in page.inner_text("#action") and names[0] in page.inner_text("#chosen-facts")
    assert page.locator("b, img").count() == 0
