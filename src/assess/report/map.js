// The map: hosts coloured by how often they fall, with the plan drawn on top.

const hosts = report.hosts.map(([name, x, y, falls, after, isEntry, isPrized]) => {
  return { name, x, y, falls, after, isEntry, isPrized };
});
const canvas = element("map");
const pen = canvas.getContext("2d");
// The point of the layout that lies in the middle of the map.
const view = { zoom: 1, x: 0.5, y: 0.5, chosen: null };
const MOST_ZOOM = 400;
// With more hosts than this in view, only those that matter most are named.
const MOST_LABELS = 60;
// So many of the links that red uses most stand out.
const MOST_STRESSED = 60;
const SHADES = 32;

const worst = hosts.reduce((most, host) => Math.max(most, host.falls, host.after), 1e-9);
const busiest = Math.max(report.links[0]?.[2] ?? 0, 1e-9);
const byFalls = hosts.toSorted((a, b) => a.falls - b.falls);
const planned = report.plan.flatMap(({ ends }) => ends.map((node) => hosts[node]));
const marked = hosts.filter((host) => host.isEntry || host.isPrized);
const notable = [...planned, ...marked.slice(0, 30), ...(report.route ?? []).map((n) => hosts[n])];

const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
const sides = () => [canvas.clientWidth - 56, canvas.clientHeight - 56].map((it) => it * view.zoom);

// The legend's gradient, in steps.
function shades() {
  return Array.from({ length: SHADES + 1 }, (_, step) => {
    const part = step / SHADES;
    const [low, high, share] =
      part < 0.25 ? ["never", "seldom", 4 * part] : ["seldom", "often", (part - 0.25) / 0.75];
    return `color-mix(in srgb, ${colour(high)} ${100 * share}%, ${colour(low)})`;
  });
}

function stroke(style, width, path) {
  Object.assign(pen, { strokeStyle: style, lineWidth: width });
  pen.beginPath();
  path();
  pen.stroke();
}

function join(a, b) {
  pen.moveTo(a.left, a.top);
  pen.lineTo(b.left, b.top);
}

function drawLinks(radius, isAfter) {
  pen.globalAlpha = Math.min(0.5, (6 * view.zoom) / Math.sqrt(report.links.length));
  const quiet = colour("quiet");
  for (const [a, b] of report.links) stroke(quiet, 1, () => join(hosts[a], hosts[b]));
  const often = colour("often");
  for (const [a, b, crossed] of isAfter ? [] : report.links.slice(0, MOST_STRESSED)) {
    pen.globalAlpha = 0.75 * (crossed / busiest) ** 1.5;
    stroke(often, 1 + (Math.min(3, radius / 2) * crossed) / busiest, () =>
      join(hosts[a], hosts[b]),
    );
  }
  pen.globalAlpha = 1;
}

function drawHost(host, radius, fill) {
  const { left, top, isEntry, isPrized } = host;
  pen.beginPath();
  if (isEntry || isPrized) {
    for (let corner = 0; corner < 4; corner++) {
      const [angle, reach] = [(Math.PI / 2) * (corner + (isPrized ? 0 : 0.5)), radius + 6];
      pen.lineTo(left + reach * Math.cos(angle), top + reach * Math.sin(angle));
    }
    pen.closePath();
    pen.stroke();
  } else {
    pen.arc(left, top, radius, 0, 2 * Math.PI);
  }
  pen.fillStyle = fill;
  pen.fill();
}

// `taken` has the boxes of all that must stay readable. Returns whether this one is free.
function take(taken, left, top, width, height) {
  const overlaps = ([l, t, w, h]) =>
    left < l + w && l < left + width && top < t + h && t < top + height;
  const isFree = !taken.some(overlaps) && left > 0 && left + width < canvas.clientWidth;
  if (isFree) taken.push([left, top, width, height]);
  return isFree;
}

// A change's number lies on its link or beside its host, or moves out until it finds room.
function drawPlan(radius, taken) {
  const [blue, ring] = [colour("plan"), radius + 8];
  const ends = report.plan.map((change) => change.ends.map((node) => hosts[node]));
  for (const [a, b] of ends) {
    if (a === b) {
      stroke(blue, 3, () => pen.arc(a.left, a.top, ring, 0, 2 * Math.PI));
    } else {
      stroke(colour("paper"), 6, () => join(a, b));
      pen.setLineDash([7, 4]);
      stroke(blue, 3.5, () => join(a, b));
      pen.setLineDash([]);
    }
    for (const { left, top } of [a, b]) take(taken, left - 6, top - 6, 12, 12);
  }
  Object.assign(pen, { font: "600 12px system-ui", textAlign: "center", textBaseline: "middle" });
  ends.forEach(([a, b], index) => {
    const middle = { left: (a.left + b.left) / 2, top: (a.top + b.top) / 2 };
    let place = middle;
    for (let turn = 1; turn < 60 && !take(taken, place.left - 10, place.top - 10, 20, 20); turn++) {
      const [angle, reach] = [2.4 * turn, ring + 10 + turn];
      place = {
        left: middle.left + reach * Math.cos(angle),
        top: middle.top + reach * Math.sin(angle),
      };
    }
    stroke(blue, 1.5, () => join(middle, place));
    drawHost(place, 10, blue);
    pen.fillStyle = colour("paper");
    pen.fillText(index + 1, place.left, place.top + 0.5);
  });
}

function drawLabels(inView, radius, taken) {
  const few = inView.length <= MOST_LABELS ? inView.toReversed() : inView.slice(-5);
  const visible = new Set(inView);
  Object.assign(pen, {
    font: "12px system-ui",
    textAlign: "left",
    lineWidth: 3,
    lineJoin: "round",
  });
  Object.assign(pen, { fillStyle: colour("ink"), strokeStyle: colour("paper") });
  for (const host of new Set([view.chosen, ...notable, ...few].filter((it) => visible.has(it)))) {
    const letters = [...new Intl.Segmenter().segment(host.name)].map((it) => it.segment);
    const text = letters.length > 24 ? `${letters.slice(0, 23).join("")}…` : host.name;
    const [width, gap] = [pen.measureText(text).width, radius + 10];
    const places = [
      [host.left + gap, host.top],
      [host.left - gap - width, host.top],
      [host.left - width / 2, host.top + gap + 5],
      [host.left - width / 2, host.top - gap - 5],
    ];
    const place = places.find(([left, top]) => take(taken, left, top - 7, width, 14));
    if (place) {
      pen.strokeText(text, ...place);
      pen.fillText(text, ...place);
    }
  }
}

function draw() {
  const [width, height, isAfter] = [
    canvas.clientWidth,
    canvas.clientHeight,
    element("after").checked,
  ];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  // A finger scrolls the page until there is somewhere to move the map.
  canvas.style.touchAction = view.zoom > 1 ? "none" : "auto";
  const [across, down] = sides();
  for (const host of hosts) {
    host.left = width / 2 + across * (host.x - view.x);
    host.top = height / 2 + down * (host.y - view.y);
  }
  const inView = byFalls.filter(
    ({ left, top }) => left > 0 && left < width && top > 0 && top < height,
  );
  const radius = Math.max(1.2, Math.min(9, Math.min(across, down) / 8 / Math.sqrt(hosts.length)));
  const [fills, taken] = [shades(), []];
  drawLinks(radius, isAfter);
  const heat = (host) => (isAfter ? host.after : host.falls) / worst;
  const drawHosts = (some) => {
    Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 4 });
    // On a large network, only size lets the few hosts that often fall be seen.
    for (const host of some) {
      drawHost(host, Math.max(radius, 4 * heat(host)), fills[Math.ceil(SHADES * heat(host))]);
    }
  };
  drawHosts(inView);
  drawPlan(radius, taken);
  drawHosts([...planned, ...marked]);
  if (view.chosen) {
    const { left, top } = view.chosen;
    stroke(colour("ink"), 2, () => pen.arc(left, top, radius + 12, 0, 2 * Math.PI));
  }
  drawLabels(inView, radius, taken);
}

function moveTo(x, y, zoom) {
  view.zoom = Math.max(1, Math.min(MOST_ZOOM, zoom));
  const within = (place) => (view.zoom === 1 ? 0.5 : Math.max(0, Math.min(1, place)));
  Object.assign(view, { x: within(x), y: within(y) });
  draw();
}

function moveBy(right, down) {
  const [width, height] = sides();
  moveTo(view.x + right / width, view.y + down / height, view.zoom);
}

// The chosen host stays in view.
const zoomBy = (factor) =>
  moveTo((view.chosen ?? view).x, (view.chosen ?? view).y, view.zoom * factor);

function choose(host, otherwise = "") {
  view.chosen = host;
  const after =
    host && report.plan.length > 0 ? `, and in ${percent(host.after)} after the plan` : "";
  element("chosen").textContent = host
    ? `${host.name} falls in ${percent(host.falls)} of attacks${after}.`
    : otherwise;
}

const closeUp = Math.max(1, Math.sqrt(hosts.length) / 5);

element("changes").append(
  ...report.plan.map(({ ends, text }, index) => {
    const [a, b] = ends.map((node) => hosts[node]);
    const span = Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y));
    const onclick = () => {
      choose(null, `Change ${index + 1}: ${text}.`);
      moveTo((a.x + b.x) / 2, (a.y + b.y) / 2, Math.min(closeUp, 0.7 / span));
    };
    const ariaLabel = `Show change ${index + 1}: ${text}`;
    return make("button", { className: "change", onclick, ariaLabel, title: ariaLabel }, index + 1);
  }),
);
element("find").oninput = ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  const named = (fits) => wanted && hosts.find((host) => fits(host.name.toLowerCase()));
  const host = named((name) => name === wanted) || named((name) => name.includes(wanted)) || null;
  choose(host, wanted && "No host has that name.");
  moveTo((host ?? view).x, (host ?? view).y, host ? Math.max(view.zoom, closeUp) : view.zoom);
};

const KEYS = {
  "+": () => zoomBy(1.6),
  "=": () => zoomBy(1.6),
  "-": () => zoomBy(1 / 1.6),
  0: () => zoomBy(0),
  ArrowLeft: () => moveBy(-60, 0),
  ArrowRight: () => moveBy(60, 0),
  ArrowUp: () => moveBy(0, -60),
  ArrowDown: () => moveBy(0, 60),
};
canvas.onkeydown = (event) => {
  if (event.key in KEYS && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    KEYS[event.key]();
  }
};
[element("zoom-in").onclick, element("zoom-out").onclick] = [KEYS["+"], KEYS["-"]];
element("fit").onclick = KEYS[0];

let dragged = 0;
canvas.onpointerdown = (event) => {
  dragged = 0;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = ({ buttons, movementX, movementY }) => {
  if (buttons === 1 && view.zoom > 1) {
    dragged += Math.hypot(movementX, movementY);
    moveBy(-movementX, -movementY);
  }
};
canvas.onclick = ({ offsetX, offsetY }) => {
  if (dragged > 4) return;
  const distance = (host) => Math.hypot(host.left - offsetX, host.top - offsetY);
  const nearest = hosts.reduce((best, host) => (distance(host) < distance(best) ? host : best));
  choose(distance(nearest) < 24 ? nearest : null);
  draw();
};

element("worst").append(percent(worst));
element("after-label").hidden = report.plan.length === 0;
element("after").onchange = draw;
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
new ResizeObserver(draw).observe(canvas);
