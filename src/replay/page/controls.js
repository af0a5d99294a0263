// Joins the page's controls to the episode, the maps and the curves.

const on = (target, event, handle) => target.addEventListener(event, handle, { passive: false });

// Where the mouse last was over a map, so that its tooltip can follow the steps.
let hover = null;

function drawTip() {
  const [tip, node] = [element("tip"), hover ? nodeAt(hover.map, hover.x, hover.y) : -1];
  tip.hidden = node < 0;
  if (tip.hidden) return;
  tip.textContent = factsOf(hover.map, node);
  const corner = hover.map.canvas.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.max(0, Math.min(corner.left + hover.x + 12, rightmost))}px`;
  tip.style.top = `${corner.top + hover.y + 12}px`;
}

function seenCount() {
  const { seen } = frames[step];
  if (!blueSeesRed) return "compromises are hidden";
  if (maps[1].viewer < 0) return `${count(seen)} seen`;
  const own = nodesWhere((_, node) => flagsOn(maps[1], node) & SEEN).length;
  return `${count(own)} seen, of the team's ${count(seen)}`;
}

// The words keep the most room that they have needed, so that the maps below them seldom move.
function tell() {
  const story = element("story");
  say("attack", redsTurn());
  say("action", bluesTurn());
  if (isTeam) fillList(element("defenders"), defenders, 7, defendersLine);
  story.style.minHeight = `${story.offsetHeight}px`;
}

function draw() {
  const { compromised, seen, alarms, isolated, down, present, total, reward = 0 } = frames[step];
  const decoys = present > names.length ? `, with ${plural(present - names.length, "decoy")}` : "";
  const truths = [
    `${count(compromised)} of ${count(present)} compromised${decoys}`,
    isolated && `${count(isolated)} isolated`,
    alarms && plural(alarms, "false alarm"),
  ];
  say("truth-count", truths.filter(Boolean).join("; "));
  say("sight-count", seenCount());
  say("clock", `Step ${step} of ${last}`);
  say("rewards-now", amount(reward));
  say("returns-now", amount(total));
  say("compromise-now", count(compromised) + (blueSeesRed ? `; seen (dashed) ${count(seen)}` : ""));
  say("isolation-now", count(isolated) + (showsDown ? `; down (dashed) ${count(down)}` : ""));
  if (view.chosen >= 0) say("chosen-facts", factsOf(maps[0], view.chosen));
  element("scrubber").value = step;
  for (const map of maps) drawMap(map);
  for (const chart of charts) drawChart(chart);
  drawTip();
}

// The kind of event that the last jump went to, until the step or the chosen node changes.
let landing = null;

function seek(to) {
  goTo(to);
  landing = null;
  tell();
  draw();
}

function redraw() {
  say("zoom", `${count(view.zoom)}×`);
  // A map that shows everything lets a finger scroll the page.
  for (const { canvas } of maps) canvas.style.touchAction = view.zoom > 1 ? "none" : "pan-y";
  arrange();
  draw();
}

let timer = null;

function play(playing) {
  clearInterval(timer);
  if (playing && step === last) seek(0);
  const advance = () => (step < last ? seek(step + 1) : play(false));
  timer = playing ? setInterval(advance, 1000 / element("speed").value) : null;
  say("play", playing ? "Pause" : "Play");
  element("story").ariaLive = playing ? "off" : "polite";
}

function jump(to) {
  play(false);
  seek(to);
}

// The history of the chosen node.
let events = [];

// The first press may stay in this step. Each further one goes on to the next time.
function jumpToNext(kind) {
  const steps = events.filter((event) => event.kind === kind).map(({ at }) => at);
  jump(steps.find((at) => at > step || (at === step && landing !== kind)) ?? steps[0]);
  landing = kind;
}

function eventsLine({ at, sentence }) {
  const [item, button] = [document.createElement("li"), document.createElement("button")];
  Object.assign(button, { className: "link", textContent: `Step ${at}: ${sentence}` });
  on(button, "click", () => jump(at));
  item.append(button);
  return item;
}

function choose(node, otherwise = "") {
  [view.chosen, events, landing] = [node, node < 0 ? [] : historyOf(node), null];
  element("chosen").hidden = node < 0 && !otherwise;
  say("chosen-facts", otherwise);
  for (const id of ["fell", "noticed"]) element(id).disabled = !events.some((e) => e.kind === id);
  fillList(element("history"), events, 6, eventsLine);
  if (node >= 0 && !events.length) say("history", "Nothing happens to it.");
}

const middle = () => [maps[0].canvas.clientWidth / 2, maps[0].canvas.clientHeight / 2];

function pan(dx, dy) {
  if (view.zoom > 1) Object.assign(view, { x: view.x + dx, y: view.y + dy });
}

// Makes a change of the view, after which the chosen node is in the middle if it was in sight.
function keepingChosen(change) {
  const [node, [x, y]] = [view.chosen, middle()];
  const inSight = isOn(maps[0], node) && Math.abs(xs[node] - x) < x && Math.abs(ys[node] - y) < y;
  change();
  if (inSight) centre(node);
  redraw();
}

function centre(node) {
  arrange();
  placeDecoys();
  pan(middle()[0] - xs[node], middle()[1] - ys[node]);
}

function search() {
  const typed = element("search").value.trim();
  const wanted = typed.toLowerCase();
  const all = [...Array(width).keys()].filter((node) => node < names.length || node >= firstSlot);
  const found = all.filter((node) => wanted && nameOf(node).toLowerCase().includes(wanted));
  const node =
    found.find((each) => labelOf(each) === typed) ??
    found.find((each) => labelOf(each).toLowerCase() === wanted) ??
    found[0] ??
    -1;
  element("matches").replaceChildren(
    ...found.slice(0, 20).map((each) => new Option(labelOf(each))),
  );
  choose(node, typed && `No node's name holds “${typed}”.`);
  if (isOn(maps[0], node)) centre(node);
  redraw();
}

const zoom = (factor) => keepingChosen(() => zoomBy(factor, ...middle()));

function zoomAt(factor, point) {
  zoomBy(factor, ...point);
  redraw();
}

function press(event) {
  const moves = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };
  const factors = { "+": 1.5, "=": 1.5, "-": 1 / 1.5, 0: 0 };
  const [move, factor] = [view.zoom > 1 && moves[event.key], factors[event.key]];
  if (event.ctrlKey || event.metaKey || (!move && factor === undefined)) return;
  event.preventDefault();
  if (!move) return zoom(factor);
  pan(...move);
  redraw();
}

// One pointer drags a map, and two pinch it. A press that barely moves chooses a node.
function listenTo(map) {
  const { canvas } = map;
  const pointers = new Map();
  const pointOf = (event) => [event.offsetX, event.offsetY];
  let travelled = 0;
  on(canvas, "pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    travelled = pointers.size > 1 ? Number.POSITIVE_INFINITY : 0;
  });
  on(canvas, "pointermove", (event) => {
    const [[x, y], from] = [pointOf(event), pointers.get(event.pointerId)];
    hover = from ? null : { map, x, y };
    if (!from) return drawTip();
    const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
    const span = ([u, v]) => Math.max(1, Math.hypot(u - other[0], v - other[1]));
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - from[0], y - from[1]);
    if (other) return zoomAt(span([x, y]) / span(from), other);
    pan(x - from[0], y - from[1]);
    redraw();
  });
  on(canvas, "pointerup", (event) => {
    pointers.delete(event.pointerId);
    if (travelled < 6) choose(nodeAt(map, ...pointOf(event)));
    draw();
  });
  on(canvas, "pointercancel", (event) => pointers.delete(event.pointerId));
  on(canvas, "pointerleave", () => {
    hover = null;
    drawTip();
  });
  on(canvas, "wheel", (event) => {
    if (view.zoom === 1 && event.deltaY >= 0) return;
    event.preventDefault();
    zoomAt(event.deltaY < 0 ? 1.25 : 0.8, pointOf(event));
  });
  on(canvas, "keydown", press);
}

function restyle() {
  readColours();
  drawLegend();
  redraw();
}

function start() {
  const clicks = {
    play: () => play(!timer),
    back: () => jump(step - 1),
    forward: () => jump(step + 1),
    "zoom-in": () => zoom(1.5),
    "zoom-out": () => zoom(1 / 1.5),
    fit: () => zoom(0),
    fell: () => jumpToNext("fell"),
    noticed: () => jumpToNext("noticed"),
  };
  for (const [id, handle] of Object.entries(clicks)) on(element(id), "click", handle);
  for (const map of maps) listenTo(map);
  for (const { canvas } of charts)
    on(canvas, "click", (event) => jump(stepAt(canvas, event.offsetX)));
  on(element("scrubber"), "input", (event) => seek(+event.target.value));
  on(element("speed"), "change", () => play(!!timer));
  on(element("layout"), "change", () => keepingChosen(arrange));
  on(element("field"), "change", (event) => {
    view.field = +event.target.value;
    draw();
  });
  // Whoever opens a list wants to read it.
  on(element("story"), "click", (event) => event.target.closest("button") && play(false));
  on(element("viewer"), "change", (event) => {
    maps[1].viewer = +event.target.value;
    draw();
  });
  on(element("search"), "input", search);
  on(window, "resize", () => {
    element("story").style.minHeight = "";
    keepingChosen(arrange);
  });
  on(matchMedia("(prefers-color-scheme: dark)"), "change", restyle);

  const drawn = (replay.edges.length + replay.arrows.length) / 2;
  const sample = ` The maps draw ${count(drawn)} of its ${count(replay.edge_count)} edges.`;
  document.title = replay.title;
  say("title", replay.title);
  say("subtitle", replay.subtitle + (drawn < replay.edge_count ? sample : ""));
  say("rules", rulesOfTheGame());
  say("outcome", outcome());
  element("scrubber").max = last;
  element("layout").value = names.length > 2000 ? "grid" : "graph";
  listDefenders();
  element("field").hidden = !fields.length;
  element("field").prepend(...fields.map((name, field) => new Option(`Show ${name}`, field)));
  element("field").value = view.field;
  goTo(0);
  tell();
  restyle();
}

start();
