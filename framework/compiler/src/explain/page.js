// Builds the page from its data. Whatever comes from the input is only ever set as text.

const data = JSON.parse(document.getElementById("data").textContent);
const COLOURS = ["#ffe066", "#8ce99a", "#a5d8ff", "#fcc2d7", "#d0bfff", "#ffc078", "#99e9f2"];
const NAME = /%("[^"]*"|[-\w.$]+)/g;
const DEFINITION = /^ +%("[^"]*"|[-\w.$]+) = /;
const LABEL = /^("[^"]*"|[-\w.$]+):/;
// A function with more lines than this in all starts with most columns folded, and those are built when opened.
const MOST_LINES_UNFOLDED = 30000;

const followed = new Map();
const shownAnalyses = new Set();

function element(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

// Undoes LLVM's quoting, which escapes the bytes of UTF-8.
function plainName(spelling) {
  if (!spelling.startsWith('"')) return spelling;
  try {
    return decodeURIComponent(spelling.slice(1, -1).replaceAll("%", "%25").replace(/\\([0-9a-f]{2})/gi, "%$1"));
  } catch {
    return spelling;
  }
}

// A line that defines something is known by that name. Any other is known by its text, and its rank among its like.
function parseLines(text) {
  const repeats = new Map();
  return text.split("\n").filter((line) => line !== "").map((text) => {
    const label = LABEL.exec(text);
    const spelling = (label ?? DEFINITION.exec(text))?.[1];
    repeats.set(text, (repeats.get(text) ?? 0) + 1);
    const name = spelling && plainName(spelling);
    return { text, name, label: label?.[1], key: name ? `%${name}` : `${repeats.get(text)}${text}` };
  });
}

function markChanges(columns) {
  for (const [index, { lines }] of columns.entries()) {
    const before = new Map(columns[index - 1]?.lines.map((line) => [line.key, line]));
    for (const line of index === 0 ? [] : lines) {
      const old = before.get(line.key);
      line.change = !old ? "added" : old.text !== line.text && !line.label ? "changed" : "";
      before.delete(line.key);
    }
    for (const line of before.values()) line.isDoomed = true;
  }
}

function addName(row, text, name) {
  element(row, "span", "name", text).dataset.name = name;
}

function addLine(parent, line, notes) {
  const row = element(parent, "div", ["line", line.label && "label", line.change, line.isDoomed && "doomed"].filter(Boolean).join(" "));
  if (line.name) row.dataset.defines = line.name;
  let position = line.label?.length ?? 0;
  if (line.label) addName(row, line.label, line.name);
  for (const match of line.text.matchAll(NAME)) {
    if (match.index < position) continue;
    row.append(line.text.slice(position, match.index));
    addName(row, match[0], plainName(match[1]));
    position = match.index + match[0].length;
  }
  row.append(line.text.slice(position));
  for (const { analysis, text } of notes.get(line.name) ?? []) element(row, "div", "note", text).dataset.analysis = analysis;
}

function buildColumn(body, { lines, blocks, notes = {} }) {
  const all = Object.entries(notes).flatMap(([analysis, list]) => list.map(([name, text]) => ({ analysis, name, text })));
  const byName = new Map(all.map(({ name }) => [name, []]));
  for (const note of all) byName.get(note.name).push(note);
  if (blocks) element(body, "div", "graph").append(drawGraph(blocks));
  const list = element(body, "div", "lines");
  for (const line of lines) addLine(list, line, byName);
  paint(body);
}

function addColumn(title, detail, column, isFolded) {
  const section = element(document.getElementById("columns"), "section");
  const heading = element(section, "h2", "", title);
  element(heading, "small", "", detail);
  const body = element(section, "div", "body");
  const fold = (isFolded) => {
    if (!section.classList.toggle("folded", isFolded) && !body.hasChildNodes()) buildColumn(body, column);
  };
  heading.onclick = () => fold(!section.classList.contains("folded"));
  fold(isFolded);
}

function paint(root) {
  for (const mention of root.querySelectorAll(".name")) {
    const colour = followed.get(mention.dataset.name);
    if (mention.classList.toggle("followed", colour !== undefined)) mention.style.setProperty("--colour", colour);
  }
  for (const note of root.querySelectorAll(".note")) note.classList.toggle("shown", shownAnalyses.has(note.dataset.analysis));
}

// Also scrolls the other columns, so that the definition is level with the click.
function follow(mention) {
  const name = mention.dataset.name;
  if (!followed.delete(name)) {
    const used = [...followed.values()];
    followed.set(name, COLOURS.find((colour) => !used.includes(colour)) ?? COLOURS[used.length % COLOURS.length]);
    for (const row of document.querySelectorAll(`[data-defines="${CSS.escape(name)}"]`)) {
      const body = row.closest(".body");
      if (!body.contains(mention)) body.scrollTop += row.getBoundingClientRect().top - mention.getBoundingClientRect().top;
    }
  }
  paint(document);
}

function addSwitch(name, toggle) {
  const label = element(document.getElementById("switches"), "label");
  Object.assign(element(label, "input"), { type: "checkbox", name, onchange: (event) => toggle(event.target.checked) });
  label.append(` ${name}`);
}

document.title = `${data.function} in Heddle`;
document.getElementById("function").textContent = data.function;
addSwitch("graph", (isOn) => document.body.classList.toggle("with-graphs", isOn));
for (const analysis of new Set(data.columns.flatMap((column) => Object.keys(column.notes ?? {})))) {
  addSwitch(analysis, (isOn) => {
    shownAnalyses[isOn ? "add" : "delete"](analysis);
    paint(document);
  });
}

for (const column of data.columns) column.lines = parseLines(column.text);
markChanges(data.columns);
const isLarge = data.columns.reduce((count, column) => count + column.lines.length, 0) > MOST_LINES_UNFOLDED;
if (data.remarks.length > 0) addColumn("remarks", `${data.remarks.length}`, { lines: data.remarks.map((text) => ({ text })) }, false);
for (const [index, column] of data.columns.entries()) {
  const cost = column.microseconds > 0 ? `, ${Math.round(column.microseconds)} µs` : "";
  addColumn(column.pass, `${column.instructions} instructions${cost}`, column, isLarge && index > 0 && index < data.columns.length - 1);
}
if (data.output) addColumn(data.output.title, "", { lines: data.output.text.split("\n").map((text) => ({ text })) }, false);

document.getElementById("columns").onclick = (event) => {
  const mention = event.target.closest(".name");
  if (mention) follow(mention);
};
