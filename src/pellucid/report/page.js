"use strict";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const sourceLines = all("#source .line");
const VIEWS = ["code", "variables", "remarks", "passes", "graph"];

function mark(name, elements) {
  for (const element of all(`main .${name}`)) element.classList.remove(name);
  for (const element of elements) element.classList.add(name);
}

function reveal(element) {
  if (!element) return;
  const box = element.getBoundingClientRect();
  const pane = element.closest(".drawing, section").getBoundingClientRect();
  if (box.top < pane.top + 40 || box.bottom > pane.bottom) element.scrollIntoView({ block: "center" });
}

function selectRows(rows) {
  const selectors = [...new Set(rows)].map((row) => `[data-row="${row}"]`);
  mark("selected", selectors.length ? all(selectors.join()) : []);
}

function graphNodesOf(instructions) {
  const labels = new Set(instructions.map((instruction) => instruction.parentNode.id));
  return all("#graph .node").filter((node) => labels.has(`block-${node.dataset.block}`));
}

// Inlining and unrolling scatter a line, so each further click goes on to its next stretch of code.
let nextStretch = 0;
function selectSourceLine(line) {
  nextStretch = line.classList.contains("selected") ? nextStretch + 1 : 0;
  selectRows([line.dataset.row]);
  const starts = all("#code .selected").filter((row) => !row.previousElementSibling?.classList.contains("selected"));
  const nodes = graphNodesOf(starts);
  mark("current", nodes);
  const targets = { code: starts, graph: nodes, remarks: all("#remarks .selected") }[document.body.dataset.view] ?? [];
  reveal(targets[nextStretch % targets.length]);
}

function selectLinked(element) {
  selectRows([element.dataset.row]);
  if (element.closest("#passes")) location.hash = "code";
  showView();
  reveal(sourceLines[element.dataset.row]);
}

function selectVariable(variable) {
  mark("picked", [variable]);
  selectRows([]);
  for (const line of sourceLines) delete line.dataset.fate;
  for (const { dataset } of all("[data-first]", variable)) {
    for (const line of sourceLines.slice(Number(dataset.first), Number(dataset.last) + 1)) {
      if (line.classList.contains("stop")) line.dataset.fate = dataset.fate;
    }
  }
  reveal(one("#source [data-fate]"));
}

function selectBlock(node) {
  const rows = all(`#block-${node.dataset.block} .op`);
  const linked = rows.map((row) => row.dataset.row).filter(Boolean);
  mark("current", [node]);
  selectRows(linked);
  one("#graph .detail").replaceChildren(...rows.map((row) => row.cloneNode(true)));
  for (const row of all("#graph .detail .selected")) row.classList.remove("selected");
  reveal(sourceLines[linked[0]]);
}

function showPass(number) {
  const link = all("#chart a")[number] ?? one("#chart a.changed") ?? one("#chart a");
  mark("open", [link]);
  one("#passes").replaceChildren(one(`#diff-${link.hash.split("/")[1]}`).content.cloneNode(true));
  one("#passes").scrollTop = 0;
}

function centreGraph() {
  const drawing = one("#graph .drawing");
  const entry = one(".node", drawing)?.getBoundingClientRect();
  if (entry && !drawing.scrollTop) drawing.scrollLeft += entry.x - drawing.offsetLeft - (drawing.clientWidth - entry.width) / 2;
}

function showView() {
  const [name, number] = location.hash.slice(1).split("/");
  const view = VIEWS.includes(name) ? name : "code";
  document.body.dataset.view = view;
  for (const tab of all("nav a")) tab.ariaCurrent = tab.hash === `#${view}` ? "page" : null;
  if (view === "passes") showPass(number);
  if (view === "graph") centreGraph();
}

const ACTIONS = [
  ["a, input", () => {}],
  ["#source .line", selectSourceLine],
  ["[data-row]", selectLinked],
  [".variable", selectVariable],
  [".node", selectBlock],
];

function act(event) {
  for (const [selector, action] of ACTIONS) {
    const element = event.target.closest(selector);
    if (element) return action(element);
  }
}

addEventListener("hashchange", showView);
one("main").addEventListener("click", act);
one("main").addEventListener("keydown", (event) => event.key === "Enter" && act(event));
one("#variables input").addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  for (const variable of all(".variable")) variable.hidden = !variable.dataset.name.toLowerCase().includes(wanted);
});
showView();
