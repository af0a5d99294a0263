// The curves below the maps, against the step.

// Blue loses where the curve of the nodes that count meets this level.
const losing = replay.goal.share * names.length;
const showsDown = replay.goal.counts_isolated && flagsMet & ISOLATED;
const charts = [
  // The reward for winning or losing would flatten all the others.
  { canvas: element("rewards"), lines: [["reward", "quiet", []]], skipsEnd: replay.ending },
  { canvas: element("returns"), lines: [["total", "blue", []]] },
  {
    canvas: element("compromise"),
    lines: [["compromised", "unseen", []], blueSeesRed && ["seen", "seen", [5, 3]]].filter(Boolean),
    limit: showsDown ? 0 : losing,
    leastSpacing: 1,
  },
];
if (flagsMet & ISOLATED) {
  charts.push({
    canvas: element("isolation"),
    lines: [["isolated", "ink", []], showsDown && ["down", "seen", [5, 3]]].filter(Boolean),
    limit: showsDown ? losing : 0,
    leastSpacing: 1,
  });
} else element("isolation").parentElement.hidden = true;
// The room around a plot for the numbers of its axes.
const [LEFT, RIGHT, TOP, BOTTOM] = [46, 14, 8, 20];

// Round numbers, about `wanted` intervals of them, from at most `low` to at least `high`.
function ticksFor(low, high, wanted, leastSpacing = 1e-5) {
  const rough = high > low ? Math.max((high - low) / wanted, leastSpacing) : 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const spacing = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / spacing);
  const intervals = Math.max(1, Math.ceil(high / spacing) - first);
  return Array.from({ length: intervals + 1 }, (_, at) => (first + at) * spacing);
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

function drawChart({ canvas, lines, leastSpacing, skipsEnd, limit }) {
  const [context, w, h] = pen(canvas);
  const drawn = skipsEnd ? frames.slice(0, -1) : frames;
  const series = lines.map(([key]) => drawn.map((frame) => frame[key] ?? 0));
  const bound = (pick) => series.flat().reduce((a, b) => pick(a, b), 0);
  // A limit that is far above the curves would flatten them.
  const level = limit < 3 * bound(Math.max) ? limit : 0;
  const ticks = ticksFor(bound(Math.min), Math.max(bound(Math.max), level), 4, leastSpacing);
  const [low, high] = [ticks[0], ticks.at(-1)];
  const xOf = (at) => LEFT + ((w - LEFT - RIGHT) * at) / (last || 1);
  const yOf = (value) => TOP + ((h - TOP - BOTTOM) * (high - value)) / (high - low);

  Object.assign(context, { textAlign: "right", textBaseline: "middle" });
  for (const tick of ticks) {
    context.fillStyle = colours.rule;
    context.fillRect(LEFT, Math.round(yOf(tick)), w - LEFT - RIGHT, 1);
    context.fillStyle = colours.quiet;
    context.fillText(compact.format(tick), LEFT - 6, yOf(tick));
  }
  context.fillText("step", LEFT - 14, h - 7);
  context.textAlign = "center";
  for (const tick of ticksFor(0, last, w / 70, 1)) {
    if (tick <= last) context.fillText(compact.format(tick), xOf(tick), h - 7);
  }
  for (const [index, [, colour, dashes]] of lines.entries()) {
    context.beginPath();
    for (const [at, value] of series[index].entries()) context.lineTo(xOf(at), yOf(value));
    [context.strokeStyle, context.lineWidth] = [colours[colour], 1.5];
    context.setLineDash(dashes);
    context.stroke();
  }
  context.fillStyle = colours.ink;
  if (level) {
    context.fillRect(LEFT, Math.round(yOf(level)), w - LEFT - RIGHT, 1);
    context.textAlign = "right";
    context.fillText("blue loses", w - RIGHT, yOf(level) + 8);
  }
  context.fillRect(xOf(step), TOP, 1, h - TOP - BOTTOM);
}

const stepAt = (canvas, x) => Math.round((last * (x - LEFT)) / (canvas.clientWidth - LEFT - RIGHT));
