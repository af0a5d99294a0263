// All that happens to one node.

// A node's word and its own fields, in every step.
function statesOf(node) {
  let state = Array(1 + fields.length).fill(0);
  return frames.map((frame) => {
    eachChange(frame, (index, flips) => {
      if (index % width !== node) return;
      const part = (index - node) / width;
      state = state.with(part, state[part] ^ flips);
    });
    return state;
  });
}

// Each event has its step and a sentence. A fall and a sighting also have a kind, to jump by.
function historyOf(node) {
  const states = statesOf(node);
  return frames.flatMap((frame, at) => {
    const [[old = 0, ...oldValues], [now, ...values]] = [states[at - 1] ?? [], states[at]];
    const gains = (flag) => now & ~old & flag;
    const falls = gains(COMPROMISED) || retakenIn(frame).includes(node);
    const isCleaned = frame.actions.some((action) => action.node === node && action.cleaned);
    const blues = frame.actions.map((action, defender) => {
      const who = isTeam ? `Defender ${defender}` : "Blue";
      return action.node === node && [plainly(told`${who} ${phraseOf([action], frame)}.`)];
    });
    const sighting = old & ALARM ? "Its alarm is now true." : "Blue sees that it is compromised.";
    const events = [
      falls && [at ? "Red takes it." : "It starts compromised.", "fell"],
      frame.attack?.victim === node && !falls && [redsPlayOn(frame.attack)],
      blueSeesRed && gains(SEEN) && [sighting, "noticed"],
      ...blues,
      old & ~now & COMPROMISED && !isCleaned && ["It becomes safe."],
      gains(ALARM) && ["It raises a false alarm."],
      ...values.map(
        (value, field) =>
          value !== (oldValues[field] ?? 0) && [`Its ${fields[field]} becomes ${value}.`],
      ),
    ];
    return events.filter(Boolean).map(([sentence, kind]) => ({ at, sentence, kind }));
  });
}

const redsPlayOn = ({ kind }) =>
  ["basic_attack", "zero_day"].includes(kind)
    ? "Red fails against it."
    : plainly(told`Red ${playing(kind, "it")}.`);
