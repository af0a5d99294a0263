// The findings in words. Names come from the user's files, so they are only ever set as text.

const element = (id) => document.getElementById(id);

function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  return `${(100 * share).toFixed(1)}%`;
}

const paragraphs = (texts) => texts.map((text) => make("p", {}, text));

document.title += `: ${report.title}`;
element("title").append(report.title);
element("subtitle").append(report.subtitle);
element("summary").append(...paragraphs(report.summary));
element("model").append(...paragraphs(report.assumptions));
if (report.warnings.length > 0) {
  const heading = make("h2", {}, "How the network was read");
  element("model").append(heading, ...paragraphs(report.warnings));
}
