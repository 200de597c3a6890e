// Reads the page's data, and makes elements. Text from the profile only ever becomes text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const text = index => data.strings[index];

// element("td.number", "12") is a cell of class "number". Children that are false are skipped.
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ").trim();
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function button(label, action) {
  const node = element("button", label);
  node.addEventListener("click", action);
  return node;
}

function searchBox(placeholder, action) {
  const node = Object.assign(element("input"), { type: "search", placeholder });
  node.setAttribute("aria-label", placeholder);
  node.addEventListener("input", () => action(node.value.toLowerCase()));
  return node;
}

const INKS = { ".": "dim", "*": "strong", a: "accent", g: "good", w: "warning", b: "bad" };
const inkClass = ink => INKS[ink] ?? (ink >= "0" && ink <= "9" ? `series${ink}` : "");

function readCell(cell) {
  if (!cell) return null;
  const kind = text(cell[0]);
  return { kind, shown: text(cell[1]), ink: inkClass(String.fromCharCode(cell[2])),
           value: kind === "number" ? cell[3] : text(cell[3]) };
}

// A row's cells are in a Map by the names of their columns.
function readTable({ head: [title, empty, omitted, ...described], notes, rows }) {
  const columns = described.map(c => ({ ...c, name: text(c.name), title: text(c.title) }));
  return {
    title: text(title), empty: text(empty), omitted, columns, notes: notes.map(text),
    rows: rows.map(([depth, ink, heading, ...cells]) => ({
      depth, heading, ink: inkClass(String.fromCharCode(ink)),
      cells: new Map(cells.map((cell, i) => [columns[i].name, readCell(cell)])),
    })),
  };
}

const tables = Object.fromEntries(
  Object.entries(data.tables).map(([name, sections]) => [name, sections.map(readTable)]));
const hasRows = name => tables[name].some(section => section.rows.length);

const tooltip = element("div.tooltip");
tooltip.hidden = true;

// `describe` gives the lines to show for a mouse event, or null.
function addTooltip(node, describe) {
  node.addEventListener("mouseleave", () => { tooltip.hidden = true; });
  node.addEventListener("mousemove", event => {
    const lines = describe(event);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...lines.filter(Boolean).map(line => element("div", line)));
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const below = event.clientY + 18 + height < innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - width - 24))}px`;
    tooltip.style.top = `${below ? event.clientY + 18 : event.clientY - height - 8}px`;
  });
}
