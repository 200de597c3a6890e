
// The flame graph: the rows of the call tree, each as wide as its total cost.

const FRAME_HEIGHT = 21, NARROWEST_SHARE = 0.001, MODULE_HUES = [28, 205, 150, 275, 48, 340, 180];

// Frames are in the order of the tree, so those beneath one follow it, up to its `end`.
function framesOf(table) {
  const all = { name: "all", whole: "all", level: 0, left: 0, next: 0, width: 100, index: 0 };
  const frames = [all], path = [all], hues = new Map();
  for (const { depth, cells } of table.rows) {
    const parent = path[depth], module = cells.get("module")?.shown ?? "";
    const share = cells.get("total_percent") ?? cells.get("self_percent");
    const frame = {
      name: cells.get("function").shown, whole: cells.get("function").value, module, cells, parent,
      level: depth + 1, left: parent.next, next: parent.next, width: share?.value ?? 0,
      index: frames.length,
    };
    parent.next += frame.width;
    hues.set(module, (hues.get(module) ?? 0) + (cells.get("self_percent")?.value ?? 0));
    path[depth + 1] = frame;
    frames.push(frame);
  }
  const modules = [...hues.keys()].sort((a, b) => hues.get(b) - hues.get(a));
  for (const frame of frames.toReversed()) {
    frame.end ??= frame.index + 1;
    if (frame.parent) frame.parent.end ??= frame.end;
    frame.hue = frame.module && MODULE_HUES[modules.indexOf(frame.module) % MODULE_HUES.length];
  }
  return frames;
}

function frameElement(frame, focus, wanted) {
  const above = frame.level < focus.level;
  const found = wanted && frame.whole.toLowerCase().includes(wanted);
  const node = element(`div.frame.${found ? "found" : wanted || above ? "faded" : ""}`, frame.name);
  const shade = [...frame.name].reduce((sum, character) => sum + character.codePointAt(0), 0) % 5;
  node.frame = frame;
  node.style.left = above ? 0 : `${100 * (frame.left - focus.left) / focus.width}%`;
  node.style.width = above ? "100%" : `${100 * frame.width / focus.width}%`;
  node.style.top = `${frame.level * FRAME_HEIGHT}px`;
  node.style.setProperty("--shade", `${2 * shade}%`);
  if (frame.hue) node.style.setProperty("--hue", frame.hue);
  else node.classList.add("plain");
  return node;
}

function describeFrame({ whole, module, cells }) {
  const cost = side => [`${side}_seconds`, `${side}_percent`]
    .map(name => cells.get(name)?.shown).filter(Boolean).join(", ");
  return cells && [whole, module, `total ${cost("total")}; self ${cost("self")}`];
}

function shareFound(frames, wanted) {
  let share = 0;
  for (let i = 1; i < frames.length;) {
    const found = frames[i].whole.toLowerCase().includes(wanted);
    share += found ? frames[i].width : 0;
    i = found ? frames[i].end : i + 1;
  }
  return share;
}

function flameElement(table) {
  const frames = framesOf(table), graph = element("div.flame"), status = element("span.dim");
  let focus = frames[0], wanted = "";
  const zoom = frame => { focus = frame; draw(); };
  const reset = button("Zoom out", () => zoom(frames[0]));

  function draw() {
    const shown = frames.slice(focus.index, focus.end)
      .filter(frame => frame.width >= focus.width * NARROWEST_SHARE);
    for (let frame = focus.parent; frame; frame = frame.parent) shown.push(frame);
    graph.replaceChildren(...shown.map(frame => frameElement(frame, focus, wanted)));
    graph.style.height = `${(Math.max(...shown.map(frame => frame.level)) + 1) * FRAME_HEIGHT}px`;
    reset.disabled = focus === frames[0];
    status.textContent = wanted ? `${shareFound(frames, wanted).toFixed(1)}% is in or under a match`
      : "Callees hang under their callers; colours are modules. Click a frame to zoom.";
  }

  graph.addEventListener("click", ({ target }) => target.frame && zoom(target.frame));
  addTooltip(graph, ({ target }) => target.frame && describeFrame(target.frame));
  draw();
  const search = searchBox("Search functions", value => { wanted = value; draw(); });
  return element("div", element("div.tools", reset, status, search),
                 element("div.scroll.tall", graph), notesElement(table));
}
