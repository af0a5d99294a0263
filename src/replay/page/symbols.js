// How each fact about a node is drawn. Shapes tell them apart, so that none rests on colour alone.

const colours = {};
function readColours() {
  const style = getComputedStyle(document.documentElement);
  for (const name of ["paper", "ink", "quiet", "rule", "safe", "unseen", "seen", "blue", "decoy"]) {
    colours[name] = style.getPropertyValue(`--${name}`);
  }
}

// Clears a canvas, at the screen's resolution. Returns its context, width and height.
function pen(canvas, sizedLike = canvas) {
  // A page in a hidden frame has no size, and an empty canvas can't be copied.
  const [w, h] = [sizedLike.clientWidth || 2, sizedLike.clientHeight || 2];
  [canvas.width, canvas.height] = [w * devicePixelRatio, h * devicePixelRatio];
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return [context, w, h];
}

function square(context, x, y, r, colour) {
  context.fillStyle = colours[colour];
  context.fillRect(x - r, y - r, 2 * r, 2 * r);
}

function dot(context, x, y, r, colour) {
  // Squares are far quicker, and look the same when small.
  if (r < 3 && width > 1000) return square(context, x, y, r, colour);
  context.fillStyle = colours[colour];
  context.beginPath();
  context.arc(x, y, r, 0, 7);
  context.fill();
}

// A polygon, or with no corners a ring.
function outline(context, x, y, r, colour, { corners = 0, weight = 2, dashes = [] }) {
  context.beginPath();
  if (!corners) context.arc(x, y, r, 0, 7);
  for (let corner = 0; corner < corners; corner++) {
    const angle = (2 * Math.PI * corner) / corners;
    context.lineTo(x + 1.25 * r * Math.sin(angle), y - 1.25 * r * Math.cos(angle));
  }
  context.closePath();
  [context.strokeStyle, context.lineWidth] = [colours[colour], weight];
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

// The strokes of a cross, or with `turn` of a saltire, from `near` the centre to `far` from it.
function rays(context, x, y, [near, far], colour, turn = 0) {
  context.beginPath();
  for (let ray = 0; ray < 4; ray++) {
    const [u, v] = [Math.sin, Math.cos].map((part) => part(((ray + turn) * Math.PI) / 2));
    context.moveTo(x + near * u, y + near * v);
    context.lineTo(x + far * u, y + far * v);
  }
  [context.strokeStyle, context.lineWidth] = [colours[colour], 2.5];
  context.stroke();
}

// A mark that few nodes have stays large enough to find among thousands.
const around = (r) => Math.max(r + 4, 7);
const has = (flag) => (word) => word & flag;

// Each is a label, a test of a node's word, and a painter. Every node passes one of the first three.
const symbols = [
  ["safe", (word) => !(word & (COMPROMISED | SEEN)), (c, x, y, r) => dot(c, x, y, r, "safe")],
  [
    "compromised, unseen",
    (word) => (word & (COMPROMISED | SEEN)) === COMPROMISED,
    (c, x, y, r) => dot(c, x, y, r, "unseen"),
  ],
  ["compromised, seen", has(SEEN), (c, x, y, r) => square(c, x, y, 0.92 * r, "seen")],
  ["attacked", has(ATTACKED), (c, x, y, r) => dot(c, x, y, 0.45 * r, "ink")],
  [
    "attacking",
    has(ATTACKING),
    (c, x, y, r) => outline(c, x, y, 1.3 * r + 1, "ink", { weight: 1.5, dashes: [2, 2] }),
  ],
  [
    "isolated",
    has(ISOLATED),
    (c, x, y, r) => outline(c, x, y, r + 1, "ink", { weight: Math.min(2.5, r / 2) }),
  ],
  ["entry", has(ENTRY), (c, x, y, r) => outline(c, x, y, around(r) + 1, "ink", { corners: 3 })],
  [
    "high value or target",
    has(HIGH_VALUE | TARGET),
    (c, x, y, r) => outline(c, x, y, around(r), "blue", { corners: 4, weight: 3 }),
  ],
  ["false alarm", has(ALARM), (c, x, y, r) => rays(c, x, y, [0, Math.max(r + 2, 3)], "seen", 0.5)],
];

// Marks that come from the step, and not from a node's word.
const markers = {
  decoy: (c, x, y, r) => outline(c, x, y, around(r) - 2, "decoy", { corners: 6 }),
  "red's position": (c, x, y, r) => outline(c, x, y, around(r), "seen", { corners: 5 }),
  "blue's action": (c, x, y, r) => outline(c, x, y, around(r) + 2, "blue", { weight: 3 }),
  "red's target": (c, x, y, r) => rays(c, x, y, [around(r) - 3, around(r) + 5], "seen"),
  "own field above 0": (c, x, y, r) => square(c, x + r, y - r, Math.max(0.6 * r, 3), "decoy"),
  chosen: (c, x, y, r) => outline(c, x, y, around(r) + 4, "ink", { dashes: [6, 4] }),
};

// It leaves out the marks that this episode never shows.
function drawLegend() {
  element("legend").replaceChildren();
  const add = (label, paint, radius) => {
    const [item, canvas] = [document.createElement("span"), document.createElement("canvas")];
    item.append(canvas, label);
    element("legend").append(item);
    paint(pen(canvas)[0], 12, 12, radius);
  };
  for (const [at, [label, test, paint]] of symbols.entries()) {
    if (at < 3 || test(flagsMet)) add(label, paint, test(ENTRY | TARGET) && at > 0 ? 3 : 7);
  }
  const isUnused = {
    decoy: frames[last].present === names.length,
    "red's position": frames.every(({ red }) => red < 0),
    "red's target": !frames.some(({ attack }) => attack?.victim >= 0),
    "own field above 0": !fields.length,
    chosen: true,
  };
  for (const [label, paint] of Object.entries(markers)) if (!isUnused[label]) add(label, paint, 3);
}
