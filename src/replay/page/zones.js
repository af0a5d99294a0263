// Several defenders: their zones' colours and names, and the list of what each did.

const defenders = [...Array(isTeam ? replay.defenders : 1).keys()];
// The golden angle keeps the hues of neighbouring numbers far apart.
const zoneColour = (defender) => `hsl(${(210 + 137.5 * defender) % 360} 75% 52%)`;

// The names of the network's own zones that each defender has nodes of.
const zoneNames = defenders.map(() => new Set());
for (const [node, zone] of (replay.zones ?? []).entries()) {
  if (zone !== null) zoneNames[defenderOf(words[node])].add(replay.zone_names[zone]);
}

function defendersName(defender) {
  const zones = [...zoneNames[defender]];
  return told`Defender ${defender}${zones.length ? told` (${someOf(zones, 1)})` : ""}`;
}

// One path for each zone, so that discs which overlap don't darken.
function drawZones(context, nodes, xs, ys, radius) {
  const paths = defenders.map(() => new Path2D());
  for (const node of nodes) {
    const [path, x, y] = [paths[defenderOf(words[node])], xs[node], ys[node]];
    if (radius < 4) path.rect(x - radius, y - radius, 2 * radius, 2 * radius);
    else {
      path.moveTo(x + radius, y);
      path.arc(x, y, radius, 0, 7);
    }
  }
  context.globalAlpha = 0.28;
  for (const [defender, path] of paths.entries()) {
    context.fillStyle = zoneColour(defender);
    context.fill(path);
  }
  context.globalAlpha = 1;
}

function listDefenders() {
  element("defenders").hidden = !isTeam;
  element("viewer").hidden = !replay.zoned;
  for (const defender of replay.zoned ? defenders : []) {
    element("viewer").append(new Option(plainly(defendersName(defender)), defender));
  }
}

function defendersLine(defender) {
  const [item, frame] = [document.createElement("li"), frames[step]];
  const acts = step > 0 && !isLost(step);
  if (replay.zoned) item.style.borderLeft = `10px solid ${zoneColour(defender)}`;
  const deed = acts ? told` ${phraseOf([frame.actions[defender]], frame)}.` : "";
  say(item, told`${defendersName(defender)}${deed}`);
  return item;
}
