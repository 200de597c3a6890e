
// Draws a table of the analyzer's, with sorting and a filter.

const FIRST_ROWS = 15;

function drawingOf({ shown, value: inks }) {
  const parts = [];
  [...shown].forEach((character, i) => {
    if (!i || inks[i] !== inks[i - 1]) parts.push(element(`span.${inkClass(inks[i])}`));
    parts.at(-1).append(character);
  });
  parts.forEach(part => part.normalize());
  return element("span.drawing", parts);
}

const contentOf = cell => cell.kind === "drawing" ? drawingOf(cell) : cell.shown;

function barOf(percent) {
  const fill = element("span");
  fill.style.width = `${Math.min(Math.abs(percent), 100)}%`;
  return element("span.bar", fill);
}

function cellElement(column, row) {
  const cell = row.cells.get(column.name);
  if (!cell) return element(`td.${column.sample.kind}`);
  const suffix = row.cells.get(column.next?.name);
  const ink = cell.ink || (cell.value === 0 && column.leading ? "dim" : "");
  const node = element(`td.${cell.kind}.${ink}.${column.wrapped ? "wrapped" : ""}`,
                       contentOf(cell), suffix && `:${suffix.shown}`,
                       column.bar && cell.kind === "number" && barOf(cell.value));
  if (cell.kind === "name" || cell.kind === "path") node.title = cell.value;
  if (column.indented) node.style.paddingLeft = `${0.6 + 1.2 * row.depth}em`;
  return node;
}

function wideRow(spec, columns, ...content) {
  const cell = element("td", ...content);
  cell.colSpan = columns.length;
  return element(spec, cell);
}

function rowElements(table, columns, row) {
  if (row.heading) {
    const title = [...row.cells.values()].find(cell => cell?.shown && cell.kind !== "number");
    return [wideRow(`tr.heading.${row.ink}`, columns, title?.shown)];
  }
  const prose = table.columns.filter(column => column.below && row.cells.get(column.name)?.shown);
  return [
    element(`tr.${row.ink}.${row.depth ? "nested" : "top"}`, columns.map(c => cellElement(c, row))),
    ...prose.map(column => wideRow("tr.prose", columns, column.title && element("b", column.title),
                                   contentOf(row.cells.get(column.name)))),
  ];
}

function shownColumns(table) {
  const columns = table.columns
    .map((column, i) => ({ ...column, next: table.columns[i + 1]?.joined && table.columns[i + 1],
                           sample: table.rows.filter(row => !row.heading)
                             .map(row => row.cells.get(column.name)).find(cell => cell?.shown) }))
    .filter(column => column.sample && !column.below && !column.joined);
  return [...columns.filter(c => c.leading), ...columns.filter(c => !c.leading)];
}

// Each row at the top with those beneath it: these are what is sorted, filtered and counted.
function blocksOf(rows) {
  const blocks = [];
  for (const row of rows) {
    if (row.depth && blocks.length) blocks.at(-1).push(row);
    else blocks.push([row]);
  }
  return blocks;
}

function compareBlocks(column, direction) {
  return ([first], [second]) => {
    const a = first.cells.get(column.name), b = second.cells.get(column.name);
    if (!a || !b) return !a - !b;
    return direction * (a.kind === "number" ? a.value - b.value : a.shown.localeCompare(b.shown));
  };
}

function titleRow(columns, sortBy) {
  const titles = columns.map(column => {
    const title = element(`th.${column.sample.kind}.${column.bar ? "barred" : ""}`);
    title.append(!sortBy ? column.title : button(column.title, () => {
      const was = title.getAttribute("aria-sort");
      const rising = was ? was === "descending" : column.sample.kind !== "number";
      titles.forEach(other => other.removeAttribute("aria-sort"));
      title.setAttribute("aria-sort", rising ? "ascending" : "descending");
      sortBy(compareBlocks(column, rising ? 1 : -1));
    }));
    return title;
  });
  return columns.some(column => column.title) && element("thead", element("tr", titles));
}

function notesElement(table) {
  const omitted = table.omitted && `${table.omitted.toLocaleString("en")} smaller rows are left out.`;
  return [...table.notes, omitted].filter(Boolean).map(note => element("p.note", note));
}

// With `fixed`, all rows show, in their own order.
function tableElement(table, fixed = false) {
  if (!table.rows.length) return element("div", element("p.empty", table.empty), notesElement(table));
  const columns = shownColumns(table), blocks = blocksOf(table.rows), body = element("tbody");
  let limit = fixed ? Infinity : FIRST_ROWS, wanted = "";
  const more = button("", () => { limit = limit === FIRST_ROWS ? Infinity : FIRST_ROWS; draw(); });
  const matches = row => [...row.cells.values()].some(
    cell => cell && cell.kind !== "number" && cell.value.toLowerCase().includes(wanted));

  function draw() {
    const kept = wanted ? blocks.filter(block => block.some(matches)) : blocks;
    body.replaceChildren();
    for (const row of kept.slice(0, limit).flat()) body.append(...rowElements(table, columns, row));
    more.hidden = kept.length <= FIRST_ROWS;
    more.textContent = limit === FIRST_ROWS ? `Show all ${kept.length} rows` : "Show fewer";
  }

  draw();
  const titles = titleRow(columns, !fixed && (compare => { blocks.sort(compare); draw(); }));
  const tools = !fixed && blocks.length > FIRST_ROWS &&
    element("div.tools", more, searchBox("Filter rows", value => { wanted = value; draw(); }));
  return element("div", element("div.scroll", element("table", titles, body)), tools,
                 notesElement(table));
}

const sectionsElement = (sections, fixed) => element("div", sections.flatMap(
  table => [table.title && element("h3", table.title), tableElement(table, fixed)]));
