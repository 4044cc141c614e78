"use strict";

// The address holds all that is selected, as in #graph&line=16&copy=1. Each action changes it, and `show` follows it.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const VIEWS = ["code", "variables", "remarks", "passes", "graph"];
const NO_SELECTION = { line: undefined, copy: undefined, op: undefined, block: undefined, change: undefined };
const HINT = "Select a line or an instruction. Tab, the arrow keys and Enter work too.";

const lines = all("#source .line");
const ops = all("#code .op");
const variables = all(".variable");
const nodes = new Map(all(".node").map((node) => [Number(node.dataset.block), node]));
const detail = one("#graph .detail");

// The address

function stateOf(hash) {
  const [view, ...pairs] = hash.slice(1).split("&");
  const numbers = pairs.map((pair) => pair.split("=")).filter(([, value]) => /^\d+$/.test(value));
  const state = Object.fromEntries(numbers.map(([key, value]) => [key, Number(value)]));
  return { ...state, view: VIEWS.includes(view) ? view : "code" };
}

function hashOf({ view, ...numbers }) {
  const pairs = Object.entries(numbers).filter(([, value]) => value !== undefined);
  return [`#${view}`, ...pairs.map((pair) => pair.join("="))].join("&");
}

function go(changes) {
  const hash = hashOf({ ...stateOf(location.hash), ...changes });
  if (hash !== location.hash) history.pushState(null, "", hash);
  show();
}

// What the address selects

// The indices in `ops` of the block that holds this one.
function blockAround(index) {
  const isEnd = (op) => op.dataset.label || op.querySelector("b").textContent.startsWith("OpFunction");
  let [start, end] = [index, index + 1];
  while (start > 0 && !isEnd(ops[start])) start--;
  if (!ops[start].dataset.label) return [];
  while (end < ops.length && !isEnd(ops[end])) end++;
  return Array.from({ length: end - start }, (_, offset) => start + offset);
}

const indicesWhere = (test) => ops.flatMap((op, index) => (test(op.dataset) ? [index] : []));

function codeOfLine(row) {
  return indicesWhere((op) => op.row === row || op.calls?.split(" ").includes(row));
}

// Inlining and unrolling scatter a line. These are the starts of its stretches of code.
function stretchesOf(code) {
  return code.filter((index, at) => at === 0 || ops.slice(code[at - 1] + 1, index).some((op) => op.dataset.row));
}

// Gives the rows of the source, the code, and the instruction that is to be in view.
function selectionOf({ line, copy = 0, op, block }) {
  if (ops[op]) {
    const { row } = ops[op].dataset;
    return { rows: row ? [row] : [], code: row ? indicesWhere((other) => other.row === row) : [op], current: op };
  }
  if (lines[line - 1]) {
    const code = codeOfLine(String(line));
    const stretches = stretchesOf(code);
    return { rows: [String(line)], code, current: stretches[copy % stretches.length] };
  }
  const [label] = block === undefined ? [] : indicesWhere((other) => other.label === String(block));
  const code = label === undefined ? [] : blockAround(label);
  return { rows: code.map((index) => ops[index].dataset.row).filter(Boolean), code, current: label };
}

function describe(line, code) {
  if (!line) return HINT;
  const name = `Line ${one("i", line).textContent}`;
  const own = code.filter((index) => ops[index].dataset.row === line.dataset.row).length;
  const inlined = code.length > own ? `${counted(code.length - own, "instruction")} from inlining` : "";
  const places = stretchesOf(code).length;
  const more = places > 1 ? ` Its code lies in ${places} places. Select it again for the next.` : "";
  if (line.matches(".stop")) return `${name} has ${counted(own, "instruction")}${inlined && `, and ${inlined}`}.${more}`;
  if (line.matches(".inlined")) return `${name} was inlined, so no stop is left on it${inlined && `. It stands for ${inlined}`}.${more}`;
  if (line.matches(".gone")) return `${name} ${one("small", line).textContent}, so no debugger stops there.`;
  if (!line.matches(".idle")) return `${name} had no code to begin with.`;
  return `${name} has no code of its own${inlined && `, but ${inlined}`}. What it assigns is a constant, a copy or unused, and a debugger still stops there.${more}`;
}

// Showing it

function mark(name, elements) {
  for (const element of all(`main .${name}`)) element.classList.remove(name);
  for (const element of elements) element?.classList.add(name);
}

function reveal(element) {
  const pane = element?.closest("[data-items], section");
  if (!pane?.offsetParent) return;
  const [box, room] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  const headings = all("h2", pane).map((heading) => heading.getBoundingClientRect());
  const isCovered = headings.some((heading) => heading.top < box.bottom - 1 && heading.bottom > box.top + 1);
  const isInside = box.top >= room.top && box.bottom <= room.bottom && box.left >= room.left && box.right <= room.right;
  if (isCovered || !isInside) element.scrollIntoView({ block: "center", inline: "center" });
}

function colourSource(variable) {
  for (const line of all("#source [data-fate]")) delete line.dataset.fate;
  for (const { dataset } of variable ? all("[data-first]", variable) : []) {
    for (const line of lines.slice(dataset.first - 1, dataset.last)) {
      if (line.matches(".stop, .idle")) line.dataset.fate = dataset.fate;
    }
  }
}

function showPass(number) {
  const links = all("#chart a");
  const link = links[number] ?? one("#chart a.changed") ?? links[0];
  if (!link.matches(".open")) {
    mark("open", [link]);
    one("#passes").innerHTML = one(`#diff-${links.indexOf(link)}`).text;
    one("#passes").scrollTop = 0;
  }
  return link;
}

// Gives the block's node, and the copy of the instruction in the panel.
function showBlock(current) {
  const block = current === undefined ? [] : blockAround(current);
  const label = ops[block[0]]?.dataset.label ?? "";
  if (detail.dataset.block !== label) {
    detail.dataset.block = label;
    detail.replaceChildren(...block.map((index) => ops[index].cloneNode(true)));
    block.forEach((index, at) => Object.assign(detail.children[at].dataset, { op: index }));
    for (const copy of detail.children) copy.removeAttribute("tabindex");
  }
  return [nodes.get(Number(label)), detail.children[block.indexOf(current)]];
}

let wanted = [];
function show() {
  const state = stateOf(location.hash);
  const { view } = state;
  document.body.dataset.view = view;
  for (const [index, tab] of all("nav a").entries()) {
    tab.ariaCurrent = VIEWS[index] === view ? "page" : null;
    tab.hash = hashOf({ ...state, view: VIEWS[index] });
  }
  const { rows, code, current } = selectionOf(state);
  const [line, variable] = [lines[rows[0] - 1], variables[state.variable]];
  const link = view === "passes" ? showPass(state.pass) : undefined;
  const [node, copy] = view === "graph" ? showBlock(current) : [];
  const change = link && one(`#change-${state.change}`);
  const isSelected = new Set(rows);
  const linked = all(":is(#remarks, #passes) [data-row]").filter((each) => isSelected.has(each.dataset.row));
  const inPanel = state.block === undefined ? [...detail.children].filter((each) => code.includes(Number(each.dataset.op))) : [];
  mark("selected", [...rows.map((row) => lines[row - 1]), ...code.map((index) => ops[index]), ...inPanel, ...(change ? [change] : linked)]);
  mark("current", [ops[current], node, copy, change]);
  mark("picked", [variable]);
  colourSource(variable);
  one("footer").textContent = describe(state.block === undefined ? line : undefined, code);

  wanted = [line ?? one("#source [data-fate]"), ops[current], variable, link, change ?? linked.find((each) => each.offsetParent), copy];
  wanted.push(node ?? (view === "graph" && !one(".drawing").scrollTop ? one(".node") : undefined));
  wanted.forEach(moveCursor);
  for (const pane of all("[data-items]")) if (!cursorIn(pane)) moveCursor(itemsIn(pane)[0]);
  // Chunks take their true height as they come into view, which moves what follows them.
  const settle = (frames) => {
    wanted.forEach(reveal);
    if (frames) requestAnimationFrame(() => settle(frames - 1));
  };
  settle(3);
}

// Mouse and keyboard. Tab reaches one item in each pane, the cursor, and the links in it.

const itemsIn = (pane) => all(pane.dataset.items, pane).filter((item) => !item.hidden);
const cursorIn = (pane) => one(`${pane.dataset.items}[tabindex="0"]`, pane);

function moveCursor(item) {
  const pane = item?.closest("[data-items]");
  if (!pane) return;
  for (const [each, index] of [[cursorIn(pane), -1], [item, 0]]) {
    for (const element of each ? [each, ...all("a", each)] : []) element.tabIndex = index;
  }
}

function selectLine(line) {
  const state = stateOf(location.hash);
  const row = Number(line.dataset.row);
  const copy = state.line === row ? ((state.copy ?? 0) + 1) % stretchesOf(codeOfLine(line.dataset.row)).length : 0;
  go({ ...NO_SELECTION, line: row, copy: copy || undefined });
}

const ACTIONS = [
  ["a", (link) => go({ change: undefined, ...stateOf(link.hash) })],
  [".line", selectLine],
  ["#code .op", (op) => go({ ...NO_SELECTION, op: ops.indexOf(op) })],
  [".detail .op", (op) => go({ ...NO_SELECTION, op: op.dataset.op })],
  ["#passes [data-row]", (op) => go({ ...NO_SELECTION, view: "code", line: op.dataset.row })],
  [".entry[data-row]", (entry) => go({ ...NO_SELECTION, line: entry.dataset.row })],
  [".variable", (variable) => go({ ...NO_SELECTION, variable: variables.indexOf(variable) })],
  [".node", (node) => go({ ...NO_SELECTION, block: node.dataset.block })],
];

function act(event) {
  const [selector, action] = ACTIONS.find(([each]) => event.target.closest(each)) ?? [];
  if (!action || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const element = event.target.closest(selector);
  const hadFocus = element === document.activeElement;
  action(element);
  // The action may have gone to another tab.
  if (hadFocus && !element.getClientRects().length) wanted.findLast((each) => each?.getClientRects().length)?.focus();
}

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };

function press(event) {
  const pane = event.target.closest("[data-items]");
  if (!pane || !event.target.matches(pane.dataset.items) || event.altKey) return;
  if (event.key === "Enter" || event.key === " ") act(event);
  if (!(event.key in STEPS)) return;
  event.preventDefault();
  const items = itemsIn(pane);
  const next = items[Math.max(0, Math.min(items.length - 1, items.indexOf(event.target) + STEPS[event.key]))];
  wanted = [];
  moveCursor(next);
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function filterVariables(event) {
  const text = event.target.value.trim().toLowerCase();
  for (const variable of variables) variable.hidden = !variable.dataset.name.toLowerCase().includes(text);
  for (const chunk of all("#variables .chunk")) chunk.hidden = !one(".variable:not([hidden])", chunk);
  moveCursor(variables.find((variable) => !variable.hidden));
}

addEventListener("hashchange", show);
one("main").addEventListener("click", act);
one("main").addEventListener("keydown", press);
one("#variables input").addEventListener("input", filterVariables);
show();
