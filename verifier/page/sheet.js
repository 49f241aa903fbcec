
function tableSection(table) {
  const used = table.columns.map((_, i) => i).filter((i) => table.rows.some((row) => row.cells[i]));
  const drawCell = (row, i) => {
    const value = row.cells[i];
    const code = { "`": {}, "#": { class: "token", title: value } }[table.columns[i][0]];
    const cell = el("td", {}, i === 0 && row.tone ? badge(row.tone, value) : code ? el("code", code, value) : value);
    if (row.indent) cell.style.paddingLeft = `${0.5 + Math.min(row.indent, 20) * 1.25}rem`;
    return cell;
  };
  const body = el("tbody", {});
  const [more, show] = paged(body, 25, (row) => el("tr", { class: row.tone }, ...used.map((i) => drawCell(row, i))));
  show(table.rows);
  const head = el("thead", {}, el("tr", {}, ...used.map((i) => el("th", { scope: "col" }, table.columns[i].replace(/^[`#]/, "")))));
  const search = table.rows.length > 25 && searchBox("Filter: " + table.title.toLowerCase(), (wanted) =>
    show(table.rows.filter((row) => row.cells.some((cell) => cell.toLowerCase().includes(wanted)))));
  const size = table.layout === "grid" && el("span", { class: "dim size" }, table.rows.length.toLocaleString("en"));
  return el("details", { open: !table.folded && "" },
    el("summary", {}, el("h2", {}, table.title), size),
    table.remark && el("p", { class: "dim remark" }, table.remark),
    search && el("div", { class: "tools" }, search),
    el("div", { class: "scroll" }, el("table", { class: table.layout }, table.layout !== "facts" && head, body)), more);
}

function sheetView(sheet) {
  return el("main", {},
    el("header", { class: "verdict " + sheet.tone },
      el("h1", {}, el("span", { class: "word" }, sheet.verdict), el("code", {}, sheet.subject)),
      el("p", {}, sheet.headline), el("p", { class: "dim" }, el("code", {}, sheet.file))),
    ...(sheet.lead ?? []).map(tableSection),
    sheet.files && fileTree(sheet.files),
    ...(sheet.rest ?? []).map(tableSection),
    el("footer", { class: "dim" }, sheet.scope));
}

// sheetIndex lists the receipts with the worst first, and shows the first.
function sheetIndex(sheets, holder) {
  const rank = { bad: 0, unsure: 1, good: 2 };
  const ordered = sheets.toSorted((a, b) => rank[a.tone] - rank[b.tone]);
  let current = ordered[0];
  const list = el("div", { class: "receipts", onkeydown: (event) => {
    const next = { ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  } });
  const pick = (sheet, button) => {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    button.setAttribute("aria-current", "true");
    current = sheet;
    holder.querySelector("main").replaceWith(sheetView(sheet));
  };
  const [more, show] = paged(list, 100, (sheet) =>
    el("button", { type: "button", "aria-current": sheet === current, onclick: (event) => pick(sheet, event.currentTarget) },
      badge(sheet.tone, sheet.verdict), el("code", {}, sheet.subject), el("span", { class: "dim" }, sheet.file)));
  show(ordered);
  const totals = new Map();
  for (const { verdict, tone } of ordered) totals.set(verdict, { tone, n: (totals.get(verdict)?.n ?? 0) + 1 });
  const search = searchBox("Filter receipts", (wanted) =>
    show(ordered.filter((sheet) => `${sheet.verdict} ${sheet.subject} ${sheet.file}`.toLowerCase().includes(wanted))));
  return [el("nav", { "aria-label": "Receipts" }, el("h2", {}, count(sheets.length, "receipt")),
    el("p", { class: "totals" }, ...[...totals].map(([verdict, { tone, n }]) => badge(tone, `${n} ${verdict}`))),
    search, list, more), sheetView(current)];
}

function showSheets(sheets) {
  const holder = document.getElementById("report");
  holder.className = sheets.length > 1 ? "many" : "";
  holder.replaceChildren(...(sheets.length > 1 ? sheetIndex(sheets, holder) : sheets.map(sheetView)));
}

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("path-filter");
  if (event.key !== "/" || !search || event.target.matches("input, select")) return;
  event.preventDefault();
  search.focus();
});
