// What happened in the step that is shown, and in the whole episode, in words.

// An action of the user's own rules has only its name to go by.
const playing = (kind, nodes) => told`plays ${kind} on ${nodes}`;

// What a red that is an agent chose, and what else it gained.
function agentsTurn({ kind, victim }, taken) {
  const others = taken.filter((node) => node !== victim);
  const spread = others.length && told`The infection spreads by itself to ${listOf(others)}.`;
  const gains = others.length && told`It takes ${listOf(others)}.`;
  const [name, falls] = [victim >= 0 && nameOf(victim), others.length < taken.length];
  const result = falls ? "takes it" : "fails";
  const phrases = new Map([
    ["do_nothing", ["Red does nothing.", spread]],
    ["move", ["Red tries to move.", spread]],
    ["basic_attack", [`Red attacks ${name}, and ${result}.`, spread]],
    ["zero_day", [`Red spends a zero day on ${name}, and ${result}.`, spread]],
    ["spread", ["Red attacks all that it can reach.", gains]],
    ["random_infect", ["Red attacks every safe node.", gains]],
  ]);
  const own = [told`Red ${playing(kind, name)}${falls ? ", and takes it" : ""}.`, spread];
  return paragraph(...(phrases.get(kind) ?? own));
}

function redsTurn() {
  const { waited, zero_day: zeroDay, red, attack } = frames[step];
  const taken = [...nodesThatGain(COMPROMISED), ...retakenIn(frames[step])];
  if (step === 0) {
    const entries = nodesWhere((word) => word & ENTRY);
    return paragraph(
      entries.length ? told`Red can enter at ${listOf(entries)}.` : "Red has no entry node.",
      taken.length && told`It starts with ${listOf(taken)}.`,
    );
  }
  if (waited) return "Red waits for the grace period to end.";
  // The state keeps only the failed attacks that blue detected.
  const fell = new Set(taken);
  const failed = nodesWhere(
    (word, node) => word & ATTACKED && !fell.has(node) && node !== attack?.victim,
  );
  const gains = taken.length ? listOf(taken) : "no node";
  const failures = replay.false_attacks
    ? told`Attacks show on ${listOf(failed)}, which failed or are false alarms.`
    : told`${failed.length > 1 ? "Attacks fail" : "An attack fails"} against ${listOf(failed)}.`;
  return paragraph(
    attack
      ? agentsTurn(attack, taken)
      : told`Red ${zeroDay ? "spends a zero day, and " : ""}takes ${gains}.`,
    failed.length && failures,
    red !== frames[step - 1].red &&
      (red < 0 ? "Red is driven from its position." : `Red's position is now ${nameOf(red)}.`),
  );
}

// What one or more actions did, which are of one kind and had one result.
function phraseOf(actions, { decoys }) {
  const [{ kind, node, cleaned, held }] = actions;
  const nodes = [...new Set(actions.map((action) => action.node))];
  const [name, many] = [node >= 0 && listOf(nodes), nodes.length > 1];
  const times = actions.length > 1 ? ` ${count(actions.length)} times` : "";
  const vain = `which ${many ? "were" : "was"} not compromised`;
  const isResisted = held && !cleaned;
  const result = cleaned ? `which removes red from ${many ? "them" : "it"}` : vain;
  const ends = () => listOf(decoys.slice(2 * (node - firstSlot)).slice(0, 2));
  switch (kind) {
    case "do_nothing":
      return `does nothing${times}`;
    case "scan":
      return `scans${times}`;
    case "reduce_vulnerability":
      return told`reduces the vulnerability of ${name}`;
    case "restore_node":
      if (isResisted) return told`tries to restore ${name}, but red stays`;
      return told`restores ${name}, ${result}`;
    case "make_node_safe":
      if (isResisted) return told`tries to make ${name} safe, but red stays`;
      return told`makes ${name} safe, ${result}`;
    case "isolate_node":
      return told`isolates ${name}`;
    case "reconnect_node":
      return told`reconnects ${name}`;
    case "place_decoy":
      return name ? told`places ${name} between ${ends()}` : "places a decoy, which another moves";
    default:
      return told`${playing(kind, name)}${cleaned ? `, ${result}` : ""}`;
  }
}

const isTeam = replay.defenders > replay.actions_per_step;

// A lone defender's actions of one kind make one sentence. Each of a team has a line of its own.
function bluesActions(frame) {
  if (isTeam) {
    const freed = frame.actions.filter(({ cleaned, node }) => cleaned && node >= 0);
    const gains = freed.length ? listOf(freed.map(({ node }) => node)) : "no node";
    return told`Blue removes red from ${gains}.`;
  }
  const groups = new Map();
  for (const action of frame.actions) {
    const { kind, node, cleaned, held } = action;
    const isCleaning = kind === "restore_node" || kind === "make_node_safe";
    const key = [kind, cleaned, isCleaning && held, kind === "place_decoy" && node].join();
    groups.set(key, [...(groups.get(key) ?? []), action]);
  }
  const sentence = (group, at) => told`${at ? "It" : "Blue"} ${phraseOf(group, frame)}.`;
  return paragraph(...[...groups.values()].map(sentence));
}

const isLost = (at) => at === last && replay.ending && replay.ending.cause !== "survived";

function bluesTurn() {
  const frame = frames[step];
  if (step === 0) {
    const prizes = nodesWhere((word) => word & telling & (HIGH_VALUE | TARGET));
    return prizes.length ? told`Blue's high-value and target nodes: ${listOf(prizes)}.` : "";
  }
  const [noticed, alarmed] = [nodesThatGain(SEEN, ALARM), nodesThatGain(ALARM)];
  const healed = replay.has_own_rules ? nodesThatHeal() : [];
  return paragraph(
    isLost(step) ? "Blue has lost before it can act." : bluesActions(frame),
    healed.length && told`By the game's own rules, blue gets ${listOf(healed)} back.`,
    blueSeesRed && noticed.length && told`It now sees red on ${listOf(noticed)}.`,
    blueSeesRed && alarmed.length && told`It gets a false alarm from ${listOf(alarmed)}.`,
    step === last && replay.ending?.cause === "survived" && "Blue has won.",
    `It gets reward ${amount(frame.reward)}.`,
  );
}

function rulesOfTheGame() {
  const { goal, actions_per_step: actions } = replay;
  const losses = [
    goal.share !== null && `holds ${count(100 * goal.share)}% of the nodes`,
    goal.all_nodes && "holds every node",
    goal.high_value && "takes a node of high value",
    goal.target && "takes its target",
    goal.own && "meets the loss condition of the game's own rules",
  ].filter(Boolean);
  const means = isTeam ? plural(replay.defenders, "defender") : plural(actions, "action");
  return paragraph(
    `Red attacks the network, and blue defends it with ${means}${isTeam ? "" : " a step"}.`,
    `Blue wins if it lasts ${plural(goal.steps, "step")}.`,
    losses.length && told`It loses if red ${joined(losses, "or")}.`,
    goal.counts_isolated && "An isolated node is down too, and counts towards that share.",
  );
}

function outcome() {
  const { compromised, down, present, total } = frames[last];
  const { cause, nodes } = replay.ending ?? {};
  const { steps, share } = replay.goal;
  const held = `${count(compromised)} of ${plural(present, "node")}`;
  const lost = `Blue lost in step ${count(last)}, because`;
  const counted = replay.goal.counts_isolated
    ? `${count(down)} of ${plural(present, "node")} were compromised or isolated`
    : `red held ${held}`;
  const phrases = {
    survived: () =>
      `Blue won, because it lasted all ${plural(steps, "step")}. At the end, red held ${held}`,
    high_value: () => told`${lost} red took ${listOf(nodes)}, of high value`,
    target: () => told`${lost} red took its target, ${listOf(nodes)}`,
    all_nodes: () => `${lost} red held every node`,
    share: () => `${lost} ${counted}, and the limit is ${count(100 * share)}%`,
    own: () => `${lost} the game's own rules say so`,
    unfinished: () => `The episode goes on after these ${plural(last, "step")}`,
  };
  return told`${phrases[cause ?? "unfinished"]()}. Blue's return is ${amount(total)}.`;
}
