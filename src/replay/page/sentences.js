// The means to write sentences. A sentence is a list of strings and elements, and its strings reach
// the page only as text, so names stay text.

const count = (number) => (+number.toFixed(2) + 0).toLocaleString("en");
// A large network pays tiny rewards for each node.
function amount(reward) {
  const rounded = +reward.toFixed(6) + 0;
  return rounded && Math.abs(rounded) < 0.01 ? `${+rounded.toPrecision(2)}` : rounded.toFixed(2);
}
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const isNumbered = (node) => /^\d+$/.test(labelOf(node));
// A bare number in a sentence would read as a count.
const nameOf = (node) => (isNumbered(node) ? `node ${labelOf(node)}` : labelOf(node));

// A tag for templates whose values may be sentences or elements.
const told = (texts, ...values) => texts.flatMap((text, at) => [text, values[at] ?? []].flat());
// Joins the sentences that are not `false`, 0 or empty.
const paragraph = (...sentences) =>
  sentences.filter(Boolean).flatMap((sentence, at) => told`${at ? " " : ""}${sentence}`);
const plainly = (sentence) => sentence.map((part) => part.textContent ?? part).join("");
const joined = (items, word = "and") =>
  items.flatMap((item, at) => {
    const joint = at === items.length - 1 ? ` ${word} ` : ", ";
    return told`${at ? joint : ""}${item}`;
  });

function say(target, sentence) {
  (target instanceof Element ? target : element(target)).replaceChildren(...[sentence].flat());
}

// A button that opens a long list: to a hundred items, then to ten times as many, and at last it
// folds it again. `show` is told how many items to show.
function opener(length, few, show) {
  const button = Object.assign(document.createElement("button"), { className: "link" });
  let shown;
  const open = (wanted) => {
    shown = Math.min(wanted, length);
    button.textContent = shown < length ? `${count(length - shown)} more` : "(fewer)";
    show(shown);
  };
  button.addEventListener("click", () => open(shown < length ? Math.max(100, 10 * shown) : few));
  open(few);
  return button;
}

// Items in a sentence. Of many it gives a few, and a button for the rest.
function someOf(items, few, textOf = String) {
  if (items.length <= few + 1) return joined(items.map(textOf));
  const text = new Text();
  const show = (shown) => {
    const texts = items.slice(0, shown).map(textOf);
    text.data = shown < items.length ? `${texts.join(", ")} and ` : `${plainly(joined(texts))} `;
  };
  return [text, opener(items.length, few, show)];
}

// The same for the lines of a list on the page.
function fillList(list, items, few, lineOf) {
  const holder = document.createElement("li");
  const show = (shown) => {
    while (holder.previousSibling) holder.previousSibling.remove();
    holder.before(...items.slice(0, shown).map(lineOf));
  };
  if (items.length <= few + 1) return list.replaceChildren(...items.map(lineOf));
  list.replaceChildren(holder);
  holder.append(opener(items.length, few, show));
}

function listOf(nodes) {
  const areNumbered = nodes.length > 1 && nodes.every(isNumbered);
  return areNumbered ? told`nodes ${someOf(nodes, 5, labelOf)}` : someOf(nodes, 3, nameOf);
}

// Text of at most so many characters as a reader counts them, for whom an emoji is one.
const characters = new Intl.Segmenter();
function shortened(text, most) {
  if (text.length <= most) return text;
  const parts = Array.from(characters.segment(text), ({ segment }) => segment);
  return parts.length <= most ? text : `${parts.slice(0, most - 1).join("")}…`;
}
