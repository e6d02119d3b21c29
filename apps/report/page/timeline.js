// Draws the lanes on a canvas, and zooms and pans them.

const AXIS_HEIGHT = 30;
const SHORTEST_VIEW = 200;  // ns
const runEnd = allSpans.reduce((end, span) => Math.max(end, span.end), SHORTEST_VIEW);
const canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": "Timeline" });
const view = { start: 0, end: runEnd };
let drag;  // the two ends, in pixels, of the stretch that is being chosen

const gutter = () => (canvas.clientWidth < 600 ? 64 : 150);
const pixelOf = (time) =>
  gutter() + ((time - view.start) / (view.end - view.start)) * (canvas.clientWidth - gutter());
const timeOf = (pixel) =>
  view.start + ((pixel - gutter()) / (canvas.clientWidth - gutter())) * (view.end - view.start);

// Gives each lane and row its `top`. On a narrow page a lane's name has a line of its own.
function layOutLanes() {
  let top = AXIS_HEIGHT;
  for (const lane of lanes) {
    lane.top = top;
    top += canvas.clientWidth < 600 ? 24 : 7;
    for (const row of lane.rows) {
      row.top = top;
      top += row.height + 3;
    }
    top += 4;
  }
  return top;
}

function paintAxis(pen, paint, height) {
  const width = canvas.clientWidth - gutter();
  const least = ((view.end - view.start) * Math.min(105, width / 3)) / width;
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((k) => k * decade).find((size) => size >= least);
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]]
    .find(([each]) => view.end >= each);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  for (let tick = Math.ceil(view.start / step) * step; tick < view.end; tick += step) {
    const [x, label] = [Math.round(pixelOf(tick)), `${(tick / size).toFixed(decimals)} ${unit}`];
    paint("--rule").fillRect(x, 12, 1, height);
    if (x + 4 + pen.measureText(label).width < canvas.clientWidth) {
      paint("--soft").fillText(label, x + 4, 20);
    }
  }
  // Where the view lies in the whole run.
  const shown = Math.max((width * (view.end - view.start)) / runEnd, 3);
  paint("--rule").fillRect(gutter(), 0, width, 4);
  paint("--soft").fillRect(gutter() + Math.min((width * view.start) / runEnd, width - shown), 0,
    shown, 4);
}

// An event that is wide enough is a box. The rest are stacked by the part of each pixel they fill.
function paintRow(pen, paint, row) {
  const [left, right] = [gutter(), canvas.clientWidth];
  const scale = (right - left) / (view.end - view.start);
  const use = (track) => {
    pen.globalAlpha = selected && track.kind === LAUNCH && track.loop !== selected ? 0.25 : 1;
    return paint(track.colour);
  };
  const loads = new Map();  // of each track, by pixel
  const total = new Float64Array(right);
  for (const span of row.spans.filter(({ start, end }) => end >= view.start && start <= view.end)) {
    const [from, to] = [span.start, span.end].map((time) => left + (time - view.start) * scale);
    const [x0, x1] = [Math.max(from, left), Math.min(to, right)];
    const { track } = span;
    if (span.count === 1 && to - from >= 3) {
      use(track).fillRect(x0, row.top, Math.max(x1 - x0 - 0.6, 1), row.height);
      const label = [track.label, String(track.loop?.number ?? track.label)]
        .find((text) => x1 - x0 > 14 && pen.measureText(text).width + 8 < x1 - x0);
      paint(KINDS[track.kind].light ? "--ink" : "--on-colour")
        .fillText(label ?? "", x0 + 4, row.top + row.height / 2 + 0.5);
      continue;
    }
    const load = loads.get(track) ?? loads.set(track, new Float64Array(right)).get(track);
    const density = span.end > span.start ? span.busy / (span.end - span.start) : 0;
    for (let x = Math.floor(x0); x <= x1 && x < right; x++) {
      const part = Math.max(density * (Math.min(x1, x + 1) - Math.max(x0, x)), 1e-9);
      load[x] += part;
      total[x] += part;
    }
  }
  const stacked = new Float64Array(right);
  for (const track of tracks.filter((each) => loads.has(each))) {
    use(track);
    loads.get(track).forEach((part, x) => {
      if (part > 0) {
        const height = (part / total[x]) * clamp(total[x] * row.height, 6, row.height);
        stacked[x] += height;
        pen.fillRect(x, row.top + row.height - stacked[x], 1, height);
      }
    });
  }
  pen.globalAlpha = 1;
}

function paintTimeline() {
  const height = layOutLanes();
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const paint = (colour) => Object.assign(pen, { fillStyle: style.getPropertyValue(colour) });
  const font = `11px ${style.fontFamily}`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font, textBaseline: "middle" });
  paintAxis(pen, paint, height);
  for (const lane of lanes) {
    paint("--rule").fillRect(0, lane.top, canvas.clientWidth, 1);
    pen.font = `600 13px ${style.fontFamily}`;
    paint("--ink").fillText(lane.name, 0, lane.top + 15);
    pen.font = font;
    for (const row of lane.rows) {
      paint("--soft").fillText(row.name, gutter() - 8 - pen.measureText(row.name).width,
        row.top + row.height / 2 + 0.5);
      paintRow(pen, paint, row);
    }
  }
  if (drag) {
    pen.globalAlpha = 0.15;
    paint("--ink").fillRect(drag[0], 0, drag[1] - drag[0], height);
  }
}

function show(start, end) {
  const length = clamp(end - start, SHORTEST_VIEW, runEnd);
  view.start = clamp(start, 0, runEnd - length);
  view.end = view.start + length;
  paintTimeline();
}

function showSpans(spans) {
  const start = spans[0].start;
  const end = spans.reduce((latest, span) => Math.max(latest, span.end), 0);
  show(start - (end - start) / 100, end + (end - start) / 100);
}

function zoom(factor, centre = (view.start + view.end) / 2) {
  const length = view.end - view.start;
  const ratio = clamp(length * factor, SHORTEST_VIEW, runEnd) / length;
  show(centre - (centre - view.start) * ratio, centre + (view.end - centre) * ratio);
}

function pan(share) {
  const distance = share * (view.end - view.start);
  show(view.start + distance, view.end + distance);
}

// The span that is nearest to the pointer, within a few pixels.
function spanUnder({ offsetX, offsetY }) {
  const row = lanes.flatMap((lane) => lane.rows)
    .find(({ top, height }) => offsetY >= top && offsetY <= top + height);
  const time = timeOf(offsetX);
  const distance = (span) => Math.max(span.start - time, time - span.end, 0);
  const reach = timeOf(offsetX + 3) - time;
  return row?.spans.filter((span) => offsetX >= gutter() && distance(span) <= reach)
    .sort((a, b) => distance(a) - distance(b) || b.busy - a.busy)[0];
}

const timelineInput = {
  onpointerdown(event) {
    drag = event.button === 0 ? [event.offsetX, event.offsetX] : undefined;
  },
  onpointermove(event) {
    const span = drag ? undefined : spanUnder(event);
    if (span) {
      showTip(event, describeSpan(span));
    } else {
      hideTip();
    }
    if (drag) {
      drag[1] = event.offsetX;
      paintTimeline();
    }
  },
  onpointerup(event) {
    const ends = drag?.sort((a, b) => a - b);
    drag = undefined;
    if (ends && ends[1] - ends[0] > 4) {
      show(...ends.map((x) => timeOf(Math.max(x, gutter()))));
    } else if (ends) {
      select(spanUnder(event)?.track.loop);
    }
  },
  // A drag that runs off the edge ends there, but one that became a scroll is no choice.
  onpointerleave(event) {
    hideTip();
    timelineInput.onpointerup(event);
  },
  onpointercancel() {
    drag = undefined;
    paintTimeline();
  },
  ondblclick() {
    if (selected) {
      goToSource(selected);
    }
  },
  onwheel(event) {
    if (event.ctrlKey || event.metaKey) {
      zoom(1.01 ** clamp(event.deltaY, -40, 40), timeOf(event.offsetX));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      pan((event.deltaX || event.deltaY) / canvas.clientWidth);
    } else {
      return;
    }
    event.preventDefault();
  },
  onkeydown(event) {
    const keys = { ArrowUp: [zoom, 0.5], ArrowDown: [zoom, 2], ArrowLeft: [pan, -0.2],
      ArrowRight: [pan, 0.2] };
    if (event.key in keys) {
      keys[event.key][0](keys[event.key][1]);
      event.preventDefault();
    }
  },
};

const launchesOf = (loop) => allSpans.filter((span) => span.track.loop === loop);

function goToTimeline(loop) {
  select(loop);
  showSpans(launchesOf(loop));
  byId("timeline").scrollIntoView();
}

function drawTimeline() {
  if (lanes.length === 0) {
    byId("timeline").append(html("p", { class: "empty" }, "Nothing ran on a device."));
    return;
  }
  // A call may return before its launches have run.
  const lastCall = allSpans.findLast((span) => span.track.kind === RANGE);
  const keys = new Map(tracks.filter((track) => track.kind !== RANGE && track.kind !== LAUNCH)
    .map((track) => [track.colour, track.colour === "--copy" ? "copy" : track.label]));
  filled(byId("timeline"), {}, [
    html("div", { class: "controls" },
      button("Whole run", () => show(0, runEnd)),
      run.calls > 1 && lastCall && button("Last call", () =>
        showSpans(allSpans.filter((span) => span.start >= lastCall.start))),
      button("+", () => zoom(0.5), { "aria-label": "Zoom in" }),
      button("−", () => zoom(2), { "aria-label": "Zoom out" }),
      button("←", () => pan(-0.4), { "aria-label": "Earlier" }),
      button("→", () => pan(0.4), { "aria-label": "Later" }),
      html("small", { class: "legend" },
        loops.filter((loop) => tracks.some((track) => track.loop === loop)).map(linkTo),
        [...keys].map(([colour, label]) =>
          html("span", { style: `--colour:var(${colour})` }, html("i"), label)))),
    filled(canvas, timelineInput, []),
    html("p", { class: "hint" },
      "Drag to zoom, or use Ctrl and the wheel. Click a launch to pick out its loop. " +
      "Where events are too small to see, height shows how busy the row was.",
      run.grain > 0 &&
        ` In a run this long, short events are summed over ${formatSeconds(run.grain / 1e9)}.`),
  ]);
  paintTimeline();
  for (const name of ["resize", "loop-selected", "theme-changed"]) {
    addEventListener(name, paintTimeline);
  }
}

