// Shows one folder at a time: its entries as rows, and their dependencies as arcs beside them.

/** @typedef {[from: number, to: number, line: number, kind: string]} Edge */
/** @typedef {{ kind: string, files: number[], example: Edge[] }} Cycle */
/** @typedef {{ path: string, isFolder: boolean, files: number, lines: number }} Entry */
/** @typedef {{ from: string, to: string, edges: Edge[] }} Bundle */

/** The height of a row with its margin, as in the style sheet. */
const PITCH = 30;
const LISTED = 100;

/**
 * @type {{ project: string, start: string, files: [path: string, lines: number][], edges: Edge[],
 *   cycles: Cycle[], unknowns: number }}
 */
const data = JSON.parse(byId("data").textContent);
const paths = data.files.map(([path]) => path);
const folders = new Set(paths.flatMap(ancestors));
const kinds = new Set(data.edges.map((edge) => edge[3]));
const search = /** @type {HTMLInputElement} */ (byId("search"));

const view = {
  folder: "",
  chosen: "",
  /** @type {Entry[]} */
  entries: [],
  /** @type {Bundle[]} */
  bundles: [],
};

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} style @param {(Node | string)[]} children @returns {HTMLElement} */
function make(tag, style, ...children) {
  const element = document.createElement(tag);
  element.className = style;
  element.append(...children);
  return element;
}

/** @param {string} style @param {() => void} act @param {(Node | string)[]} children @returns {HTMLElement} */
function button(style, act, ...children) {
  const element = make("button", style, ...children);
  element.addEventListener("click", act);
  return element;
}

/** @param {number} number @param {string} noun @returns {string} */
function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** The folders around a path, outermost first. @param {string} path @returns {string[]} */
function ancestors(path) {
  const parts = path.split("/");
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
}

/** @param {string} path @param {string} place @returns {boolean} */
function isWithin(path, place) {
  return place === "" || path === place || path.startsWith(`${place}/`);
}

/** @param {string} path @returns {string} */
function shortened(path) {
  const isInside = view.folder !== "" && path !== view.folder && isWithin(path, view.folder);
  return (isInside ? path.slice(view.folder.length + 1) : path) + (folders.has(path) ? "/" : "");
}

/**
 * The entry that stands for a file: the first step at which its path leaves the open folder's.
 * @param {string} path @returns {string}
 */
function entryOf(path) {
  return ancestors(path).find((folder) => !isWithin(view.folder, folder)) ?? path;
}

// What is shown.

/** @returns {Entry[]} */
function gatherEntries() {
  /** @type {Map<string, Entry>} */
  const entries = new Map();
  for (const [file, lines] of data.files.filter(([path]) => isWithin(path, view.folder))) {
    const path = entryOf(file);
    const entry = entries.get(path) ?? { path, isFolder: path !== file, files: 0, lines: 0 };
    entry.files += 1;
    entry.lines += lines;
    entries.set(path, entry);
  }
  return [...entries.values()];
}

/** @returns {Bundle[]} */
function gatherBundles() {
  const homes = paths.map(entryOf);
  /** @type {Map<string, Bundle>} */
  const bundles = new Map();
  for (const edge of data.edges) {
    const [from, to] = [homes[edge[0]], homes[edge[1]]];
    if (from !== to && kinds.has(edge[3])) {
      const key = `${from}\0${to}`;
      const bundle = bundles.get(key) ?? { from, to, edges: [] };
      bundle.edges.push(edge);
      bundles.set(key, bundle);
    }
  }
  return [...bundles.values()].toSorted((a, b) => b.edges.length - a.edges.length);
}

/** @param {{ uses: number, used: number }} node @returns {number} */
function height({ uses, used }) {
  return used === 0 ? 1 + uses : uses / (uses + used);
}

/**
 * Orders entries so that most dependencies point down: the next row is always the one that the
 * rest use least, for what it uses of them. Entries with no arc come last.
 * @param {Entry[]} entries @param {Bundle[]} bundles @returns {Entry[]}
 */
function layered(entries, bundles) {
  const nodes = new Map(
    entries.map((entry) => [entry.path, { entry, uses: 0, used: 0, bundles: /** @type {Bundle[]} */ ([]) }]),
  );
  /** @param {Bundle} bundle @param {number} sign */
  const weigh = (bundle, sign) => {
    const [from, to] = [nodes.get(bundle.from), nodes.get(bundle.to)];
    if (from && to) {
      from.uses += sign * bundle.edges.length;
      to.used += sign * bundle.edges.length;
    }
  };
  for (const bundle of bundles.filter(({ from, to }) => nodes.has(from) && nodes.has(to))) {
    weigh(bundle, 1);
    nodes.get(bundle.from)?.bundles.push(bundle);
    nodes.get(bundle.to)?.bundles.push(bundle);
  }
  const loose = entries.filter(({ path }) => nodes.get(path)?.bundles.length === 0);
  loose.forEach(({ path }) => nodes.delete(path));
  const order = [];
  while (nodes.size > 0) {
    const top = [...nodes.values()].reduce((a, b) => (height(b) > height(a) ? b : a));
    top.bundles.forEach((bundle) => weigh(bundle, -1));
    nodes.delete(top.entry.path);
    order.push(top.entry);
  }
  return [...order, ...loose];
}

// The chart.

/** @param {string} lit The entry whose arcs stand out, if any. */
function drawArcs(lit) {
  const [canvas, rows] = [byId("arcs"), byId("rows")];
  const rank = new Map(view.entries.map(({ path }, index) => [path, index]));
  const inner = view.bundles.filter(({ from, to }) => rank.has(from) && rank.has(to));
  const shown = inner.filter(({ from, to }) => lit === "" || from === lit || to === lit);
  const heaviest = inner[0]?.edges.length ?? 1;
  const faintest = lit === "" ? Math.max(heaviest > 20 ? 0.12 : 0.3, Math.min(0.6, 12 / inner.length)) : 0.6;
  const arcs = shown.map(({ from, to, edges }) => {
    const [start, end] = [rank.get(from) ?? 0, rank.get(to) ?? 0];
    const isDown = end > start;
    const x = rows.offsetLeft + (isDown ? rows.offsetWidth : 0);
    const reach = (rows.offsetLeft - 8) * (Math.abs(end - start) / view.entries.length) ** 0.7;
    const [y1, y2] = [start * PITCH + (isDown ? 18 : 8), end * PITCH + (isDown ? 8 : 18)];
    const weight = heaviest > 1 ? Math.sqrt((edges.length - 1) / Math.max(heaviest - 1, 8)) : 0;
    const isWeak = edges.every((edge) => edge[3] === "lazy" || edge[3] === "type-only");
    const arc = document.createElementNS("http://www.w3.org/2000/svg", "path");
    arc.setAttribute("d", `M${x} ${y1} A${reach} ${Math.abs(y2 - y1) / 2} 0 0 1 ${x} ${y2}`);
    arc.setAttribute("class", `${isDown ? "down" : "up"} ${isWeak ? "weak" : ""}`);
    arc.setAttribute("stroke-width", String(1.2 + 5 * weight));
    arc.setAttribute("opacity", String(faintest + (0.9 - faintest) * weight));
    return arc;
  });
  canvas.replaceChildren();
  arcs.forEach((arc) => canvas.append(arc));
  const near = new Set(shown.flatMap(({ from, to }) => [from, to]));
  view.entries.forEach(({ path }, index) => {
    rows.children[index].classList.toggle("apart", lit !== "" && path !== lit && !near.has(path));
    rows.children[index].classList.toggle("chosen", path === view.chosen);
  });
}

function drawRows() {
  const largest = view.entries.reduce((most, { lines }) => Math.max(most, lines), 1);
  const rows = view.entries.map(({ path, isFolder, files, lines }) => {
    const size = make("span", "faint", isFolder ? count(files, "file") : count(lines, "line"));
    const choose = () => go(view.folder, path === view.chosen ? "" : path);
    const row = make("div", "row", button("name", choose, make("span", "", shortened(path)), size));
    if (isFolder) {
      row.append(button("open", () => go(path, ""), "open"));
    }
    row.title = path;
    row.style.setProperty("--share", `${(100 * lines) / largest}%`);
    row.addEventListener("mouseenter", () => drawArcs(view.chosen || path));
    return row;
  });
  byId("rows").replaceChildren(...rows);
}

function drawTrail() {
  const steps = view.folder === "" ? [] : ancestors(`${view.folder}/`);
  const links = steps.flatMap((step) => [
    " / ",
    button("link", () => go(step, ""), step.slice(step.lastIndexOf("/") + 1)),
  ]);
  byId("trail").replaceChildren(button("link", () => go("", ""), data.project), ...links);
}

// The panel.

/** @param {string} path @returns {HTMLElement} */
function link(path) {
  return button("link", () => go(ancestors(path).at(-1) ?? "", path), shortened(path));
}

/** @template T @param {T[]} items @param {(item: T) => (Node | string)[]} row @returns {HTMLElement} */
function list(items, row) {
  const element = make("ul", "");
  /** @param {T[]} some */
  const add = (some) => some.forEach((item) => element.append(make("li", "", ...row(item))));
  add(items.slice(0, LISTED));
  if (items.length > LISTED) {
    const showAll = () => {
      element.lastChild?.remove();
      add(items.slice(LISTED));
    };
    element.append(make("li", "", button("link", showAll, `… and ${items.length - LISTED} more`)));
  }
  return element;
}

/** @param {Edge} edge @returns {(Node | string)[]} */
function edgeRow([from, to, line, kind]) {
  const remark = make("span", "faint", kind === "runtime" ? "" : ` ${kind}`);
  return [link(paths[from]), make("span", "faint", `:${line} → `), link(paths[to]), remark];
}

/** @param {string} title @param {string} figure @param {() => Node[]} content @returns {HTMLElement} */
function fold(title, figure, content) {
  const element = make("details", "", make("summary", "", title, make("span", "faint", figure)));
  element.addEventListener("toggle", () => element.append(...content()), { once: true });
  return element;
}

/** @param {string} title @param {HTMLElement[]} items @returns {HTMLElement[]} */
function section(title, items) {
  return [make("h3", "", `${title} (${items.length})`), ...items];
}

/** @param {string} place @returns {HTMLElement[]} */
function cycleSections(place) {
  const touching = data.cycles.filter(({ files }) => files.some((file) => isWithin(paths[file], place)));
  return [
    ["runtime", "Runtime cycles"],
    ["lazy", "Cycles that need a lazy import"],
    ["type-only", "Cycles that need a type-only import"],
  ].flatMap(([kind, title]) => {
    const cycles = touching.filter((cycle) => cycle.kind === kind);
    const folds = cycles.map(({ files, example }) =>
      fold(shortened(paths[example[0][0]]), count(files.length, "file"), () => [
        make("p", "faint", "A short loop"),
        list(example, edgeRow),
        make("p", "faint", "Every file in the cycle"),
        list(files, (file) => [link(paths[file])]),
      ]),
    );
    return folds.length > 0 || kind === "runtime" ? section(title, folds) : [];
  });
}

/** @param {"from" | "to"} own @param {"from" | "to"} other @returns {HTMLElement[]} */
function neighbours(own, other) {
  const bundles = view.bundles.filter((bundle) => bundle[own] === view.chosen);
  return bundles.map((bundle) => {
    const isInside = isWithin(bundle[other], view.folder);
    const title = isInside ? shortened(bundle[other]) : `/${shortened(bundle[other])}`;
    return fold(title, String(bundle.edges.length), () => [list(bundle.edges, edgeRow)]);
  });
}

/** @returns {HTMLElement[]} */
function description() {
  const place = view.chosen || view.folder;
  const files = data.files.filter(([path]) => isWithin(path, place));
  const lines = files.reduce((sum, file) => sum + file[1], 0);
  const head = [
    make("h2", "", place || data.project),
    make("p", "faint", `${count(files.length, "source file")}, ${count(lines, "line")}`),
  ];
  if (view.chosen !== "") {
    const uses = section("Uses", neighbours("from", "to"));
    return [...head, ...uses, ...section("Used by", neighbours("to", "from")), ...cycleSections(place)];
  }
  const help =
    "Choose a row to see what it uses and what uses it. A thicker arc stands for more imports, " +
    "and a dotted one for lazy or type-only imports alone.";
  const unknown = `${count(data.unknowns, "place")} couldn't be read or resolved; recut map lists them.`;
  const doubt = place === "" && data.unknowns > 0 ? [make("p", "faint", unknown)] : [];
  return [...head, make("p", "", help), ...doubt, ...cycleSections(place)];
}

function drawDetails() {
  const query = search.value.trim().toLowerCase();
  const found = [...folders, ...paths].filter((path) => path.toLowerCase().includes(query));
  const results = () => [make("h2", "", `${found.length} found`), list(found, (path) => [link(path)])];
  byId("details").replaceChildren(...(query === "" ? description() : results()));
  byId("details").scrollTop = 0;
}

// Moving about. The address holds the view, so that Back works and a view can be linked to.

/** @param {string} folder @param {string} chosen */
function go(folder, chosen) {
  location.hash = new URLSearchParams({ in: folder, at: chosen }).toString();
  search.value = "";
  drawDetails();
}

/** Where the page opens: at the given file, or in the first folder that has a choice. @returns {string[]} */
function opening() {
  if (paths.includes(data.start)) {
    return [ancestors(data.start).at(-1) ?? "", data.start];
  }
  const inside = paths.filter((path) => isWithin(path, data.start));
  const shared = ancestors(inside[0] ?? "").filter((folder) => inside.every((path) => isWithin(path, folder)));
  return [shared.at(-1) ?? "", ""];
}

function draw() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [folder, chosen] = asked.has("in") ? [asked.get("in") ?? "", asked.get("at") ?? ""] : opening();
  const hasMoved = folder !== view.folder;
  view.folder = folders.has(folder) ? folder : "";
  view.bundles = gatherBundles();
  const entries = layered(gatherEntries(), view.bundles);
  const isSame = entries.length === view.entries.length && entries.every(({ path }, at) => path === view.entries[at].path);
  view.entries = entries;
  view.chosen = entries.some(({ path }) => path === chosen) ? chosen : "";
  // Rows that stay keep the keyboard's focus.
  if (!isSame) {
    drawRows();
  }
  drawTrail();
  drawArcs(view.chosen);
  drawDetails();
  if (hasMoved) {
    byId("chart").scrollTop = 0;
  }
  document.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

for (const kind of ["runtime", "lazy", "type-only", "reference"].filter((one) => kinds.has(one))) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
  box.addEventListener("change", () => {
    if (!kinds.delete(kind)) {
      kinds.add(kind);
    }
    draw();
  });
  byId("kinds").append(make("label", "", box, ` ${kind}`));
}
document.title = `${data.project}: module map`;
search.addEventListener("input", drawDetails);
byId("rows").addEventListener("mouseleave", () => drawArcs(view.chosen));
addEventListener("resize", () => drawArcs(view.chosen));
addEventListener("hashchange", draw);
draw();
