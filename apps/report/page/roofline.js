// Each device's ceilings and each timed visit, on logarithmic axes.

const MARKS = [
  ["●", "M-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0"],
  ["■", "M-8-8h16v16h-16z"],
  ["◆", "M0-11L11 0L0 11L-11 0z"],
  ["▲", "M0-13L11 8H-11z"],
];
const MARGIN = { left: 66, right: 14, top: 8, bottom: 36 };

const rated = run.devices.filter((device) => device.bandwidth > 0 && device.fp32 > 0);
const plotted = visitsByTime.filter((visit) =>
  visit.seconds > 0 && visit.bytes + visit.operations > 0);
const markOf = (id) =>
  MARKS[Math.max(rated.filter(isUsed).findIndex((device) => device.id === id), 0) % MARKS.length];

// At first, the devices that were used, and the best route to any other hardware.
const shownDevices = new Set(rated.filter((device) => {
  const routes = rated.filter((other) => other.hardware === device.hardware);
  return isUsed(device) || (routes[0] === device && !routes.some(isUsed));
}));

// Holds the values, with room for their marks, and has a tick at each power of ten.
function logAxis(values, from, to) {
  const low = Math.log10(Math.min(...values) / 2);
  const high = Math.log10(Math.max(...values) * 2);
  const decades = Array.from({ length: Math.floor(high) - Math.ceil(low) + 1 },
    (_, i) => Math.ceil(low) + i);
  const stride = Math.ceil(decades.length / 7);
  return {
    min: 10 ** low,
    max: 10 ** high,
    ticks: decades.filter((decade) => decade % stride === 0).map((decade) => 10 ** decade),
    at: (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from),
  };
}

// A loop that only moves data, or moves none, goes to the edge at its right distance from the roof.
function placeOf(visit, x) {
  const intensity = clamp(visit.operations / visit.bytes, x.min * 1.25, x.max / 1.25);
  return [intensity, (visit.operations || intensity * visit.bytes) / visit.seconds];
}

const peaksOf = (device) =>
  [["fp32", device.fp32], ["fp64", device.fp64]].filter(([, peak]) => peak > 0);

// Along the sloping roof, as far as it can be from any loop's mark.
function bandwidthLabel(device, start, x, y) {
  const marks = plotted.map((visit) => placeOf(visit, x));
  const [first, last] = [x.at(start) + 28, x.at(device.fp32 / device.bandwidth) - 28];
  const slope = (y.at(10) - y.at(1)) / (x.at(10) - x.at(1));
  const places = [0, 0.25, 0.5, 0.75, 1].map((share) => {
    const across = first + share * Math.max(last - first, 0);
    const down = y.at(start * device.bandwidth) + slope * (across - x.at(start));
    const distances = marks.map(([i, rate]) => Math.hypot(x.at(i) - across, y.at(rate) - down));
    return { across, down, room: Math.min(60, ...distances) };
  });
  const [{ across, down }] = places.sort((a, b) => b.room - a.room);
  const transform = `translate(${across},${down}) rotate(${(Math.atan(slope) * 180) / Math.PI})`;
  return svg("text", { transform, y: -5, "text-anchor": "middle" },
    formatRate(device.bandwidth, "B"));
}

// `taken` holds the heights of the labels so far, which a new one must keep clear of.
function drawCeiling(device, x, y, taken) {
  const start = Math.max(x.min, y.min / device.bandwidth);
  const at = (intensity, rate) => `${x.at(intensity)},${y.at(rate)}`;
  const parts = peaksOf(device).map(([name, peak]) => {
    let height = y.at(peak) + (name === "fp32" ? -5 : 13);
    while (taken.some((other) => Math.abs(other - height) < 12)) {
      height += 3;
    }
    taken.push(height);
    const corners = [
      at(start, start * device.bandwidth), at(peak / device.bandwidth, peak), at(x.max, peak),
    ];
    return [
      svg("polyline", { class: `roof ${name}`, points: corners.slice(name === "fp64").join(" ") }),
      svg("text", { x: x.at(x.max) - 2, y: height, "text-anchor": "end" },
        `${device.id} ${name} ${formatRate(peak, "OP")}`),
    ];
  });
  return svg("g", { class: isUsed(device) ? "ceiling" : "ceiling unused", "data-id": device.id },
    parts, bandwidthLabel(device, start, x, y));
}

function describePoint(visit) {
  return [
    `${visit.loop.name} on ${visit.device}`,
    `${formatRate(visit.operations / visit.seconds, "OP")}, ` +
      formatRate(visit.bytes / visit.seconds, "B"),
    visit.bytes > 0 && `${digits(visit.operations / visit.bytes)} operations a byte`,
    visit.reached > 0 && `${formatShare(visit.reached)} of what ${CEILINGS[visit.ceiling]} allows`,
  ];
}

function drawPoint(visit, x, y) {
  const [intensity, rate] = placeOf(visit, x);
  const headroom = visit.reached > 0 ? y.at(Math.min(rate / visit.reached, y.max)) - y.at(rate) : 0;
  return svg("a", {
    class: "point", ...ofLoop(visit.loop),
    href: `#loop-${visit.loop.number}`,
    "aria-label": describePoint(visit).filter(Boolean).join("; "),
    onpointermove: (event) => showTip(event, describePoint(visit)),
    onpointerleave: hideTip,
  }, svg("g", { transform: `translate(${x.at(intensity)},${y.at(rate)})` },
    svg("line", { y2: headroom }),
    svg("path", { d: markOf(visit.device)[1] }),
    svg("text", { y: 4 }, String(visit.loop.number))));
}

function rooflinePlot(width) {
  const height = clamp(0.6 * width, 300, 400);
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const devices = rated.filter((device) => shownDevices.has(device));
  const peaks = devices.flatMap((device) => peaksOf(device).map(([, peak]) => [device, peak]));
  const intensities = plotted.map((visit) => visit.operations / visit.bytes);
  const x = logAxis([
    0.1, 20, ...intensities.filter((value) => value > 0 && value < Infinity),
    ...peaks.flatMap(([device, peak]) => [1, 10].map((k) => (k * peak) / device.bandwidth)),
  ], MARGIN.left, right);
  const y = logAxis([
    1e9, 1e10, ...plotted.map((visit) => placeOf(visit, x)[1]), ...peaks.map(([, peak]) => peak),
  ], bottom, MARGIN.top);
  const taken = [];
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-label": "Roofline" },
    x.ticks.map((tick) => svg("g", { "data-x": tick, transform: `translate(${x.at(tick)},0)` },
      svg("line", { class: "grid", y1: MARGIN.top, y2: bottom }),
      svg("text", { y: bottom + 15, "text-anchor": "middle" }, digits(tick)))),
    y.ticks.map((tick) => svg("g", { "data-y": tick, transform: `translate(0,${y.at(tick)})` },
      svg("line", { class: "grid", x1: MARGIN.left, x2: right }),
      svg("text", { x: MARGIN.left - 5, y: 4, "text-anchor": "end" }, formatRate(tick, "OP")))),
    svg("text", { x: (MARGIN.left + right) / 2, y: height - 4, "text-anchor": "middle" },
      "operations for each byte of memory traffic"),
    devices.map((device) => drawCeiling(device, x, y, taken)),
    plotted.map((visit) => drawPoint(visit, x, y)).reverse());
}

function drawRoofline() {
  if (rated.length === 0) {
    byId("roofline").append(html("p", { class: "empty" }, "There is no device to draw."));
    return;
  }
  const plot = html("div");
  const redraw = () => {
    plot.replaceChildren(rooflinePlot(plot.clientWidth));
    markSelected();
  };
  const toggles = rated.map((device) => {
    const mark = isUsed(device) ? `${markOf(device.id)[0]} ` : "";
    return button(`${mark}${device.id}`, ({ target }) => {
      if (!shownDevices.delete(device)) {
        shownDevices.add(device);
      }
      target.setAttribute("aria-pressed", shownDevices.has(device));
      redraw();
    }, { "aria-pressed": shownDevices.has(device) });
  });
  filled(byId("roofline"), {}, [
    plot, html("div", { class: "controls hint" }, "Ceilings of", toggles),
    plotted.length === 0 && html("p", { class: "hint" }, "No loop was timed on a device."),
  ]);
  redraw();
  addEventListener("resize", redraw);
}

