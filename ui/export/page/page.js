
// Lays out the page.

const figures = new Map(tables.figures[0].rows.map(
  ({ cells }) => [cells.get("name").value, cells.get("value")]));

function tilesElement() {
  const tiles = [["wall_seconds", "elapsed"], ["cpu_seconds", "CPU time"], ["ranks", "ranks"],
                 ["threads", "threads"], ["average_concurrency", "at work, on average"],
                 ["samples", "samples"], ["cpi", "cycles per instruction"]];
  return element("div.tiles", tiles.filter(([name]) => figures.get(name)).map(([name, label]) =>
    element("div.tile", element("b", figures.get(name).shown), label)));
}

function overviewElement() {
  const [lines, ...further] = tables.summary;
  const described = { ...lines, rows: lines.rows.filter(row => !row.heading)
    .map(row => ({ ...row, depth: 0 })) };
  return element("div.overview", sectionsElement([described], true),
                 further.length && sectionsElement(further, true));
}

function findingElement(table, { cells }) {
  const shown = name => cells.get(name)?.shown;
  const line = [shown("file"), shown("line")].filter(Boolean).join(":");
  const prose = table.columns.filter(column => column.below && shown(column.name));
  return element("article.finding", element("b.share", shown("percent")), element("div",
    element("h3", shown("kind"), element("code", shown("function")), element("code.dim", line)),
    prose.map(column => element(`p.${column.name}`, shown(column.name)))));
}

function findingsElement([table]) {
  return element("div", table.rows.map(row => findingElement(table, row)),
                 !table.rows.length && element("p.empty", table.empty), notesElement(table));
}

// `choices` are [label, what draws it]; each is drawn when it is first chosen.
function tabsElement(choices) {
  const pane = element("div"), drawn = [];
  const tabs = choices.map(([label, draw], i) => button(label, () => {
    tabs.forEach((tab, j) => tab.setAttribute("aria-pressed", i === j));
    pane.replaceChildren(drawn[i] ??= draw());
  }));
  tabs[0]?.click();
  return tabs.length && element("div", tabs.length > 1 && element("div.tabs", tabs), pane);
}

const tableTabs = (...choices) => tabsElement(choices.filter(([, name]) => hasRows(name))
  .map(([label, name]) => [label, () => sectionsElement(tables[name])]));

const sourcesElement = () => tabsElement(data.sources.map(([name, sections]) =>
  [text(name), () => element("div.listing", sectionsElement(sections.map(readTable), true))]));

function themeButton() {
  const root = document.documentElement, system = matchMedia("(prefers-color-scheme: dark)");
  const setDark = dark => {
    root.classList.toggle("dark", dark);
    dispatchEvent(new Event("theme"));
  };
  system.addEventListener("change", () => setDark(system.matches));
  setDark(system.matches);
  return button("Light / dark", () => setDark(!root.classList.contains("dark")));
}

function drawPage() {
  const parts = [
    ["Overview", overviewElement()],
    ["Findings", tables.findings.length && findingsElement(tables.findings)],
    ["Flame graph", hasRows("tree") && flameElement(tables.tree[0])],
    ["Hotspots", tableTabs(["Functions", "hotspots"], ["Lines", "lines"], ["Modules", "modules"],
                           ["Call counts", "calls"])],
    ["Loops", tableTabs(["", "loops"])],
    ["Timeline", data.timeline.lanes.length && timelineElement(data.timeline)],
    ["Threads", tableTabs(["Ranks", "ranks"], ["Threads", "threads"], ["Waits", "waits"],
                          ["OpenMP regions", "regions"])],
    ["Memory", tableTabs(["Shared cachelines", "sharing"], ["Variables", "memory"])],
    ["Source", sourcesElement()],
  ].filter(([, content]) => content);
  const idOf = title => title.toLowerCase().replace(" ", "-");
  const links = parts.map(([title]) => Object.assign(element("a", title), { href: `#${idOf(title)}` }));
  const command = figures.get("command")?.shown ?? "(an unknown command)";
  const origin = ["host", "started", "source"].map(name => figures.get(name)?.shown);

  document.title = `${command} - ptu`;
  document.body.append(
    element("nav", element("b", "ptu"), links, themeButton()),
    element("main",
      element("header", element("h1", command), element("p.dim", origin.filter(Boolean).join(" · ")),
              text(data.filters) && element("p", "Only ", element("code", text(data.filters))),
              tilesElement()),
      parts.map(([title, content]) =>
        Object.assign(element("section", element("h2", title), content), { id: idOf(title) })),
      element("footer.dim", `Made by ptu ${data.version}`)),
    tooltip);
}

drawPage();
