// The episode that `replay` holds, which mod.rs puts in front of this, and the step that is shown.

// The bits of a node's word, as in ../scene.rs.
const [COMPROMISED, SEEN, ATTACKED, ATTACKING, HIGH_VALUE, ENTRY, ISOLATED, TARGET, PRESENT] =
  Array.from({ length: 9 }, (_, bit) => 1 << bit);
const ALARM = 1 << 9;
const vulnerabilityOf = (word) => ((word >> 10) & 127) / 100;
const defenderOf = (word) => word >> 17;

const { names, frames, width, fields, first_slot: firstSlot } = replay;
const last = frames.length - 1;
const element = (id) => document.getElementById(id);
const labelOf = (node) => (node < firstSlot ? names[node] : `decoy ${node - firstSlot}`);
const blueSeesRed = (replay.visible & SEEN) !== 0;
// The flags that are worth showing. Every game has high-value nodes, even one that ignores them.
const telling = replay.goal.high_value || replay.has_own_rules ? ~0 : replay.visible | ~HIGH_VALUE;

// Every node's word at `step`, and then every node's value of each field of the user's own rules.
const words = new Uint32Array(width * (1 + fields.length));
const indexOfField = (field, node) => (1 + field) * width + node;
let step = last;
// The flags that some node has in some step.
let flagsMet = 0;

// Gives `visit` the index of each word that a step changes, and the bits that flip. Flipping them
// steps either way. ../changes.rs describes the bytes.
function eachChange({ changes }, visit) {
  let [at, index, flips] = [0, 0, 0];
  const next = () => {
    let number = 0;
    for (let shift = 0, byte = 128; byte > 127; shift += 7) {
      byte = changes.charCodeAt(at++);
      number |= (byte & 127) << shift;
    }
    return number;
  };
  while (at < changes.length) {
    const number = next();
    index += number >>> 1;
    if (number & 1) flips = next();
    visit(index, flips);
  }
}

// Adds to each frame its counts of nodes, and the return so far.
function study() {
  const counts = {
    compromised: 0,
    seen: 0,
    present: 0,
    alarms: 0,
    isolated: 0,
    down: 0,
    total: 0,
  };
  const rise = (old, now, flags) => !!(now & flags) - !!(old & flags);
  for (const frame of frames) {
    frame.changes = atob(frame.changes);
    frame.actions ??= [];
    eachChange(frame, (index, flips) => {
      const old = words[index];
      const now = old ^ flips;
      words[index] = now;
      if (index >= width) return;
      flagsMet |= now & telling;
      counts.compromised += rise(old, now, COMPROMISED);
      counts.seen += rise(old, now, SEEN | ALARM);
      counts.present += rise(old, now, PRESENT);
      counts.alarms += rise(old, now, ALARM);
      counts.isolated += rise(old, now, ISOLATED);
      counts.down += rise(old, now, COMPROMISED | ISOLATED);
    });
    counts.total += frame.reward ?? 0;
    Object.assign(frame, counts);
  }
}

function goTo(wanted) {
  const to = Math.max(0, Math.min(last, wanted));
  while (step !== to) {
    eachChange(frames[step < to ? ++step : step--], (index, flips) => {
      words[index] ^= flips;
    });
  }
}

// The nodes that get a flag in the step that is shown, and had none of the flags `unless`.
function nodesThatGain(flag, unless = 0) {
  const nodes = [];
  eachChange(frames[step], (node, flips) => {
    const gains = node < width && words[node] & flips & flag;
    if (gains && !((words[node] ^ flips) & unless)) nodes.push(node);
  });
  return nodes;
}

// Those that red loses in it, though no action of blue's cleans them.
function nodesThatHeal() {
  const [nodes, { actions }] = [[], frames[step]];
  eachChange(frames[step], (node, flips) => {
    if (node < width && ~words[node] & flips & COMPROMISED) nodes.push(node);
  });
  return nodes.filter((node) => !actions.some((action) => action.node === node && action.cleaned));
}

// Those that red took and blue cleaned within one step, so that no change shows it.
const retakenIn = (frame) => frame.actions.filter((each) => each.retaken).map(({ node }) => node);

function nodesWhere(test) {
  const nodes = [];
  for (let node = 0; node < width; node++) {
    if (words[node] & PRESENT && test(words[node], node)) nodes.push(node);
  }
  return nodes;
}

study();
