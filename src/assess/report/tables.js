// Tables that sort. A long one shows its first rows, and can be searched.

const FIRST_ROWS = 12;
const MORE_ROWS = 100;

const FORMATS = {
  text: String,
  names: String,
  count: String,
  steps: (steps) => steps.toFixed(1),
  share: percent,
  bar: percent,
};

const inOrder = new Intl.Collator(undefined, { numeric: true });

// An empty cell comes last in either direction.
function comparing(column, sign) {
  return ({ [column]: a }, { [column]: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "string" ? inOrder.compare(a, b) : a - b);
  };
}

function addTable({ table: { name, columns, rows }, csv, left_out: leftOut }) {
  const isLong = name !== "plan" && rows.length > FIRST_ROWS;
  const [body, count] = [make("tbody"), make("span", { className: "quiet", role: "status" })];
  const more = make("button", { type: "button" }, "Show more");
  const filter = make("input", { type: "search", placeholder: "Search", hidden: !isLong });
  const barColumn = columns.findIndex(([, , kind]) => kind === "bar");
  const longestBar = rows.reduce((most, row) => Math.max(most, row[barColumn]), 1e-9);
  let limit = isLong ? FIRST_ROWS : rows.length;

  function cell(value, column) {
    const kind = columns[column][2];
    const made = make("td", { className: kind }, value === null ? "–" : FORMATS[kind](value));
    if (kind === "bar") made.style.setProperty("--share", `${(100 * value) / longestBar}%`);
    return made;
  }

  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const fits = (value) => typeof value === "string" && value.toLowerCase().includes(wanted);
    const found = rows.filter((row) => row.some(fits));
    const shown = found.slice(0, limit);
    body.replaceChildren(...shown.map((row) => make("tr", {}, ...row.map(cell))));
    more.hidden = shown.length === found.length;
    const rest = leftOut > 0 ? `; --csv writes ${leftOut.toLocaleString()} more` : "";
    count.textContent = isLong ? `${shown.length} of ${found.length.toLocaleString()}${rest}` : "";
  }

  const headings = columns.map(([, label, kind], column) => {
    const button = make("button", { type: "button" }, label);
    const heading = make("th", { scope: "col", className: kind }, button);
    button.onclick = () => {
      const first = FORMATS[kind] === String ? "ascending" : "descending";
      const reverse = { ascending: "descending", descending: "ascending" };
      const order = reverse[heading.ariaSort] ?? first;
      for (const other of headings) other.ariaSort = other === heading ? order : null;
      rows.sort(comparing(column, order === "ascending" ? 1 : -1));
      show();
    };
    return heading;
  });
  more.onclick = () => {
    limit += MORE_ROWS;
    show();
  };
  const title = element(name).querySelector("h2").textContent;
  Object.assign(filter, { oninput: show, ariaLabel: `Search the table: ${title}` });
  const href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  const download = make("a", { href, download: `${name}.csv` }, `Download ${name}.csv`);
  const head = make("thead", {}, make("tr", {}, ...headings));
  element(name).append(
    make("div", { className: "scrolls" }, make("table", { ariaLabel: title }, head, body)),
    make("div", { className: "tools" }, more, filter, count, download),
  );
  element(name).hidden = rows.length === 0 || (name === "baselines" && report.plan.length === 0);
  show();
}

report.tables.forEach(addTable);
