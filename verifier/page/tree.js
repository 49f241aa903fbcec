
const rowHeight = 28;
const visibleRows = 18;
const severity = { "": 0, unsure: 1, bad: 2 };
const treeFilters = {
  "All effects": () => true,
  "Problems": (shape) => shape.tone !== "",
  "Changes": (shape) => shape.kind !== "read",
  "Changes to source": (shape) => shape.kind !== "read" && shape.class === "source",
  "Reads": (shape) => shape.kind === "read",
};

// growTree sorts the chosen effects into folders. Nothing here recurses, since paths may be thousands deep.
function growTree(files, chosen) {
  const newFolder = (name, parent) =>
    ({ name, parent, depth: parent ? parent.depth + 1 : -1, folders: new Map(), leaves: [], total: 0, tone: "", open: false });
  const root = newFolder("");
  const folders = [root];
  for (const effect of chosen) {
    const names = files.paths[effect].split("/");
    const tone = files.shapes[files.shapeOf[effect]].tone;
    const name = names.pop();
    let folder = root;
    for (const step of names) {
      if (!folder.folders.has(step)) {
        folders.push(newFolder(step, folder));
        folder.folders.set(step, folders.at(-1));
      }
      folder = folder.folders.get(step);
      folder.total++;
      if (severity[tone] > severity[folder.tone]) folder.tone = tone;
    }
    folder.leaves.push({ name, effect, parent: folder, depth: names.length });
  }
  // An effect on a folder itself goes on that folder's row.
  for (const folder of folders) {
    folder.leaves = folder.leaves.filter(({ name, effect }) => {
      const inner = files.shapes[files.shapeOf[effect]].folder && folder.folders.get(name);
      if (inner) inner.effect = effect;
      return !inner;
    });
  }
  return folders;
}

function openRows(root) {
  const rows = [];
  for (const stack = [root]; stack.length > 0; ) {
    const node = stack.pop();
    if (node !== root) rows.push(node);
    if (node === root || node.open) {
      for (const child of [...node.folders.values(), ...node.leaves].reverse()) stack.push(child);
    }
  }
  return rows;
}

function treeCells(files, node) {
  const cell = (className, ...content) => el("div", { role: "gridcell", class: className }, ...content);
  const shape = files.shapes[files.shapeOf[node.effect]];
  const name = cell("name", el("span", { class: "twist", "aria-hidden": true }, node.folders && (node.open ? "▾" : "▸")),
    node.name + (node.folders || shape.folder ? "/" : ""), node.folders && el("span", { class: "dim size" }, node.total.toLocaleString("en")),
    node.tone && !node.open && badge(node.tone, node.tone === "bad" ? "undeclared" : "in doubt"));
  name.style.paddingLeft = `${0.5 + Math.min(node.depth, 14)}rem`;
  if (!shape) return [name];
  const sensor = (evidence) => cell(evidence === "saw" ? "saw" : "dim", evidence === "saw" ? "✓ saw" : evidence);
  return [name, cell("", shape.kind), cell("", shape.tone ? badge(shape.tone, shape.standing) : shape.standing),
    sensor(shape.tree), sensor(shape.events), cell("level", shape.level)];
}

function describeRow(files, node) {
  if (!node) return ["No effect matches."];
  if (node.effect === undefined) return [el("code", {}, node.name + "/"), ` holds ${count(node.total, "effect")}.`, " Arrow keys move, open and close; / filters."];
  const shape = files.shapes[files.shapeOf[node.effect]];
  const digest = files.digests[node.effect];
  return [el("code", {}, files.paths[node.effect]), " " + [shape.class, shape.note].filter(Boolean).join("; "),
    el("div", {}, el("code", { class: "dim" }, digest && "sha256:" + digest))];
}

// fileTree draws only the rows in view, so its cost does not grow with the receipt.
function fileTree(files) {
  let root, rows, at, wanted = "", filter = "All effects";
  const canvas = el("div", { role: "rowgroup", class: "canvas" });
  const viewport = el("div", { class: "viewport", tabindex: -1, onscroll: draw }, canvas);
  const titles = ["Path", "Effect", "Declaration", "TREE_DIFF", "INOTIFY", "Level"];
  const grid = el("div", { role: "treegrid", class: "tree", tabindex: 0, "aria-label": "Effects on files", onkeydown: press },
    el("div", { role: "row", class: "row head" }, ...titles.map((title) => el("div", { role: "columnheader" }, title))), viewport);
  const detail = el("div", { class: "detail", "aria-live": "polite" });
  const matches = el("span", { class: "dim matches", role: "status" });

  function choose() {
    const keeps = files.shapes.map(treeFilters[filter]);
    const chosen = [];
    files.paths.forEach((path, i) => keeps[files.shapeOf[i]] && (!wanted || path.toLowerCase().includes(wanted)) && chosen.push(i));
    const folders = growTree(files, chosen);
    const openAll = chosen.length <= 40 || chosen.length < files.paths.length;
    for (const folder of folders) folder.open = openAll || folder.tone !== "";
    root = folders[0];
    matches.textContent = count(chosen.length, "effect");
    layOut();
    select(Math.max(0, rows.findIndex((row) => files.shapes[files.shapeOf[row.effect]]?.tone)));
  }

  function layOut() {
    rows = openRows(root);
    canvas.style.height = `${rows.length * rowHeight}px`;
    viewport.style.height = `${Math.min(rows.length, visibleRows) * rowHeight}px`;
    grid.setAttribute("aria-rowcount", rows.length + 1);
  }

  function draw() {
    const first = Math.max(0, Math.floor(viewport.scrollTop / rowHeight) - 5);
    canvas.replaceChildren(...rows.slice(first, first + visibleRows + 10).map((node, offset) => {
      const i = first + offset;
      const row = el("div", {
        role: "row", class: "row", id: "row" + i, "aria-rowindex": i + 2, "aria-level": node.depth + 1,
        "aria-selected": String(i === at), "aria-expanded": node.folders && String(node.open),
        onclick: () => { grid.focus({ preventScroll: true }); at = i; setOpen(!node.open); },
      }, ...treeCells(files, node));
      row.style.top = `${i * rowHeight}px`;
      return row;
    }));
  }

  function select(i) {
    at = Math.max(0, Math.min(i, rows.length - 1));
    viewport.scrollTop = Math.min(at * rowHeight, Math.max(viewport.scrollTop, (at + 1 - visibleRows) * rowHeight));
    grid.setAttribute("aria-activedescendant", "row" + at);
    detail.replaceChildren(...describeRow(files, rows[at]));
    draw();
  }

  function setOpen(open) {
    if (rows[at].folders) {
      rows[at].open = open;
      layOut();
    }
    select(at);
  }

  function press(event) {
    const node = rows[at];
    const action = {
      ArrowDown: () => select(at + 1), ArrowUp: () => select(at - 1),
      PageDown: () => select(at + visibleRows), PageUp: () => select(at - visibleRows),
      Home: () => select(0), End: () => select(rows.length - 1),
      ArrowRight: () => (node.open ? select(at + 1) : setOpen(true)),
      ArrowLeft: () => (node.open ? setOpen(false) : node.parent !== root && select(rows.indexOf(node.parent))),
      Enter: () => setOpen(!node.open), " ": () => setOpen(!node.open),
    }[event.key];
    if (!action || !node || event.altKey) return;
    event.preventDefault();
    action();
  }

  const search = searchBox("Filter by path", (text) => { wanted = text; choose(); });
  search.id = "path-filter";
  const kinds = el("select", { "aria-label": "Which effects", onchange: () => { filter = kinds.value; choose(); } },
    ...Object.keys(treeFilters).map((name) => el("option", {}, name)));
  const section = el("section", {}, el("h2", {}, "Files"), el("div", { class: "tools" }, search, kinds, matches),
    el("div", { class: "scroll" }, grid), detail);
  // Scrolling to the first problem needs the section to be in the document.
  queueMicrotask(choose);
  return section;
}
