// The two maps of the network. They share a view, and differ in what they may show.

const maps = [
  { canvas: element("truth"), flags: telling, links: true, vulnerability: true, isTruth: true },
  {
    canvas: element("sight"),
    flags: replay.visible,
    links: replay.shows_links,
    vulnerability: replay.shows_vulnerability,
    isTruth: false,
    // The one defender whose view is shown, or -1 for all of them together.
    viewer: -1,
  },
];
// `field` is the one of the user's own whose values the true map shows, or -1.
const view = { zoom: 1, x: 0, y: 0, chosen: -1, field: fields.length ? 0 : -1 };
const MOST_ZOOM = 500;
// With more nodes than this in view, only those that matter most are named.
const MOST_LABELS = 150;
// So few edges are drawn afresh in each step, which lets those of an isolated node fade.
const edgesFade = flagsMet & ISOLATED && replay.edges.length + replay.arrows.length <= 2 * 5000;

// Where the nodes are on screen, and a picture of the edges. Both change only with the view.
const [xs, ys] = [new Float32Array(width), new Float32Array(width)];
const backdrop = document.createElement("canvas");
let [radius, halo] = [1, 1];

const isHidden = (map, word) => map.viewer >= 0 && defenderOf(word) !== map.viewer;

// A node's flags as a map shows them. Blue takes an alarm for a compromise that it has seen.
function flagsOn(map, node) {
  const word = words[node];
  if (isHidden(map, word)) return 0;
  return map.flags & (!map.isTruth && word & ALARM ? word | SEEN : word);
}

function line(context, a, b) {
  context.beginPath();
  context.moveTo(xs[a], ys[a]);
  context.lineTo(xs[b], ys[b]);
  context.stroke();
}

function arrowhead(context, a, b) {
  const [dx, dy] = [xs[b] - xs[a], ys[b] - ys[a]];
  const length = Math.hypot(dx, dy);
  const [size, gap] = [Math.min(9, length / 4), Math.min(radius + 5, length / 2)];
  const corner = (back, aside) =>
    context.lineTo(
      xs[b] - (dx * back + dy * aside) / length,
      ys[b] - (dy * back - dx * aside) / length,
    );
  context.beginPath();
  corner(gap, 0);
  corner(gap + size, size / 2);
  corner(gap + size, -size / 2);
  context.fill();
}

function drawEdges(context, isCut = () => false) {
  const { edges, arrows } = replay;
  const opacity = Math.min(0.7, (10 * view.zoom) / Math.sqrt(edges.length + arrows.length));
  Object.assign(context, { strokeStyle: colours.quiet, fillStyle: colours.quiet, lineWidth: 1 });
  for (const ends of [edges, arrows]) {
    for (let at = 0; at < ends.length; at += 2) {
      const [a, b] = [ends[at], ends[at + 1]];
      context.globalAlpha = isCut(a) || isCut(b) ? opacity / 6 : opacity;
      line(context, a, b);
      if (ends === arrows) arrowhead(context, a, b);
    }
  }
  context.globalAlpha = 1;
}

function arrange() {
  const [context, w, h] = pen(backdrop, maps[0].canvas);
  const inGrid = element("layout").value === "grid";
  const columns = Math.ceil(Math.sqrt((names.length * w) / h));
  const cell = Math.min((w - 24) / columns, (h - 24) / Math.ceil(names.length / columns));
  const sides = [Math.min(w, 1.6 * h) - 60, Math.min(h, 1.6 * w) - 60];
  const inGraph = (node, axis) =>
    [w, h][axis] / 2 + sides[axis] * (replay.points[2 * node + axis] / replay.extent - 0.5);
  for (let node = 0; node < names.length; node++) {
    const x = inGrid ? 12 + cell * (0.5 + (node % columns)) : inGraph(node, 0);
    const y = inGrid ? 12 + cell * (0.5 + Math.floor(node / columns)) : inGraph(node, 1);
    [xs[node], ys[node]] = [x * view.zoom + view.x, y * view.zoom + view.y];
  }
  const spacing = inGrid ? 0.43 * cell : Math.min(...sides) / 8 / Math.sqrt(names.length);
  radius = Math.max(0.8, Math.min(9, spacing * view.zoom));
  halo = inGrid ? 0.5 * cell * view.zoom : 2.2 * radius;
  if (!inGrid && !edgesFade) drawEdges(context);
}

// Keeps the point (x, y) of the screen still.
function zoomBy(factor, x, y) {
  const zoom = Math.max(1, Math.min(MOST_ZOOM, view.zoom * factor));
  const keep = (point, shift) => (zoom === 1 ? 0 : point - ((point - shift) * zoom) / view.zoom);
  Object.assign(view, { x: keep(x, view.x), y: keep(y, view.y), zoom });
}

// A decoy stands in the middle of its edge. Returns the decoys that have a place.
function placeDecoys() {
  const { decoys } = frames[step];
  const placed = [];
  for (let node = firstSlot; node < width; node++) {
    const [a, b] = decoys.slice(2 * (node - firstSlot));
    [xs[node], ys[node]] = [(xs[a] + xs[b]) / 2, (ys[a] + ys[b]) / 2];
    if (a >= 0) placed.push([node, a, b]);
  }
  return placed;
}

// Where a map hides the edges, it can't say where a decoy is either.
const isOn = (map, node) =>
  node >= 0 && (words[node] & PRESENT) !== 0 && (node < firstSlot || map.links);

const shownValue = (map, node) =>
  map.isTruth && view.field >= 0 ? words[indexOfField(view.field, node)] : 0;

// Names each node on a side that is free, and leaves out a name that fits nowhere.
function drawLabels(context, w, h, map, nodes) {
  const inView = nodes.filter(
    (node) => xs[node] > 0 && xs[node] < w && ys[node] > 0 && ys[node] < h,
  );
  const special = inView.filter((node) => flagsOn(map, node) & (HIGH_VALUE | TARGET | ENTRY));
  const few = inView.length <= MOST_LABELS ? inView : [];
  const first = inView.filter((node) => node === view.chosen);
  const actedOn = frames[step].actions.map(({ node }) => node).filter((n) => inView.includes(n));
  const marked = new Set([...first, ...actedOn, ...special.slice(0, 20)]);
  const named = new Set([...marked, ...few.filter((node) => shownValue(map, node)), ...few]);
  const taken = few.map((node) => [xs[node] - radius, ys[node] - radius, 2 * radius, 2 * radius]);
  const isFree = ([x, y, wide, high]) =>
    x >= 0 &&
    y >= 0 &&
    x + wide <= w &&
    y + high <= h &&
    taken.every(([u, v, a, b]) => x >= u + a || u >= x + wide || y >= v + b || v >= y + high);
  Object.assign(context, { fillStyle: colours.ink, strokeStyle: colours.paper, lineWidth: 3 });
  Object.assign(context, { textBaseline: "top", lineJoin: "round" });
  for (const node of named) {
    const value = shownValue(map, node);
    const text = shortened(labelOf(node), 24) + (value ? ` (${fields[view.field]} ${value})` : "");
    const gap = marked.has(node) ? 1.25 * around(radius) + 2 : radius + 3;
    const [wide, x, y] = [context.measureText(text).width + 2, xs[node], ys[node]];
    const sides = [
      [x + gap, y - 6],
      [x - gap - wide, y - 6],
      [x - wide / 2, y + gap],
      [x - wide / 2, y - gap - 12],
    ];
    const box = sides.map((corner) => [...corner, wide, 12]).find(isFree);
    if (!box) continue;
    taken.push(box);
    context.strokeText(text, box[0] + 1, box[1] + 1);
    context.fillText(text, box[0] + 1, box[1] + 1);
  }
}

function drawMap(map) {
  const [context, w, h] = pen(map.canvas);
  const paint = (painter, node, r = radius) => painter(context, xs[node], ys[node], r);
  const decoys = placeDecoys();
  const nodes = nodesWhere((word, node) => isOn(map, node) && !isHidden(map, word));
  // A grid has no room around its nodes, so there a zone tints the safe ones themselves.
  const inGrid = element("layout").value === "grid";
  if (replay.zoned && !inGrid) drawZones(context, nodes, xs, ys, halo);
  if (map.links) {
    if (edgesFade && !inGrid) drawEdges(context, (node) => flagsOn(map, node) & ISOLATED);
    else context.drawImage(backdrop, 0, 0, w, h);
    for (const [node, a, b] of decoys.filter(([node]) => !isHidden(map, words[node]))) {
      [context.strokeStyle, context.lineWidth] = [colours.decoy, 1.5];
      line(context, a, b);
      paint(markers.decoy, node);
    }
  }
  for (const [label, test, painter] of symbols) {
    // Among many edges, the nodes that something has happened to must stand out.
    const r = inGrid || label === "safe" ? radius : Math.max(radius, Math.min(3.2, 2 * radius));
    for (const node of nodes) if (test(flagsOn(map, node))) paint(painter, node, r);
    if (replay.zoned && inGrid && label === "safe") drawZones(context, nodes, xs, ys, halo);
  }
  for (const node of nodes) if (shownValue(map, node)) paint(markers["own field above 0"], node);
  const { red, actions, attack } = frames[step];
  if (map.isTruth && isOn(map, red)) paint(markers["red's position"], red);
  if (map.isTruth && isOn(map, attack?.victim)) paint(markers["red's target"], attack.victim);
  for (const { node } of actions) {
    if (isOn(map, node) && !isHidden(map, words[node])) paint(markers["blue's action"], node);
  }
  if (isOn(map, view.chosen)) paint(markers.chosen, view.chosen);
  drawLabels(context, w, h, map, nodes);
}

// The node under a point of a map, or -1.
function nodeAt(map, x, y) {
  let [found, least] = [-1, radius + 8];
  for (let node = 0; node < width; node++) {
    const distance = Math.hypot(xs[node] - x, ys[node] - y);
    if (distance < least && isOn(map, node)) [found, least] = [node, distance];
  }
  return found;
}

// What a map knows of a node, and no more.
function factsOf(map, node) {
  if (!(words[node] & PRESENT)) return `${nameOf(node)}: not placed yet`;
  if (isHidden(map, words[node])) return `${nameOf(node)}: outside this defender's zone`;
  const facts = symbols.filter(([, test]) => test(flagsOn(map, node))).map(([label]) => label);
  if (!map.isTruth && facts[0] === "safe") facts[0] = "looks safe";
  if (map.vulnerability) facts.push(`vulnerability ${vulnerabilityOf(words[node])}`);
  for (const [field, name] of map.isTruth ? fields.entries() : []) {
    facts.push(`${name} ${words[indexOfField(field, node)]}`);
  }
  if (replay.zoned) facts.push(`zone of defender ${defenderOf(words[node])}`);
  return `${nameOf(node)}: ${facts.join("; ")}`;
}
