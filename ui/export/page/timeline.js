
// The timeline: a lane for each thread, coloured by its state.

const STATES = ["work", "spin", "blocked", "preempted"], LABELLED_LANE = 12, TALLEST_LANE = 26;

function axisElement(from, to) {
  const rough = (to - from) / 8, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const axis = element("div.axis");
  for (let i = Math.ceil(from / step); (i + 0.4) * step < to; i++) {
    const tick = element("span", `${Number((i * step).toPrecision(9))} s`);
    tick.style.left = `${100 * (i * step - from) / (to - from)}%`;
    axis.append(tick);
  }
  return axis;
}

function paintLanes(canvas, { lanes, from, to }, height) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = lanes.length * height;
  const context = canvas.getContext("2d"), style = getComputedStyle(canvas);
  const x = time => Math.round(canvas.width * (time - from) / (to - from));
  const gap = height >= LABELLED_LANE ? 3 : 0;
  for (const state of STATES) {
    context.fillStyle = style.getPropertyValue(`--${state}`);
    lanes.forEach(([, ...spans], lane) => {
      for (const [start, end, its] of spans)
        if (text(its) === state)
          context.fillRect(x(start), lane * height, Math.max(x(end) - x(start), 1), height - gap);
    });
  }
}

function timelineElement(timeline) {
  const { lanes, from, to, omitted } = timeline;
  const height = Math.max(2, Math.min(TALLEST_LANE, Math.floor(800 / lanes.length)));
  const canvas = element("canvas"), paint = () => paintLanes(canvas, timeline, height);
  canvas.style.height = `${lanes.length * height}px`;
  new ResizeObserver(paint).observe(canvas);
  addEventListener("theme", paint);
  addTooltip(canvas, ({ offsetX, offsetY }) => {
    const [label, ...spans] = lanes[Math.floor(offsetY / height)] ?? [];
    const time = from + (to - from) * offsetX / canvas.clientWidth;
    const span = spans.find(([start, end]) => start <= time && time < end);
    return span && [`thread ${text(label)}, at ${time.toFixed(3)} s`,
                    [text(span[2]), text(span[3])].filter(Boolean).join(": "), text(span[4])];
  });

  const every = Math.ceil(LABELLED_LANE / height);
  const labels = element("div.labels", lanes.filter((_, i) => i % every === 0)
    .map(([label]) => element("div", text(label))));
  labels.style.lineHeight = `${height * every}px`;
  const legend = STATES.map(state => element(`span.swatch.${state}`, state));
  return element("div", element("div.tools", element("span", legend)),
                 element("div.scroll.tall", element("div.timeline", element("div"),
                                                    axisElement(from, to), labels, canvas)),
                 omitted && element("p.note", `${omitted} further threads are left out.`));
}
