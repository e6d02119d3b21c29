// Making elements, and writing quantities. Strings only ever become text nodes and attributes.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else {
      element.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) {
    if (child) {
      element.append(child);
    }
  }
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, label);
const figure = (name, value, detail) =>
  html("div", { "data-figure": name }, html("dt", {}, name),
    html("dd", {}, html("b", {}, value), detail && html("small", {}, detail)));
const bar = (share) =>
  html("span", { class: "bar" }, html("i", { style: `width:${100 * Math.min(share, 1)}%` }));

// `columns` are [heading, class]. Each row is [attributes, cell...].
function table(columns, rows) {
  const cells = (tag, values) =>
    values.map((value, i) => html(tag, { class: columns[i][1] ?? "" }, value));
  return html("table", {},
    html("thead", {}, html("tr", {}, cells("th", columns.map(([heading]) => heading)))),
    html("tbody", {}, rows.map(([attributes, ...values]) =>
      html("tr", attributes, cells("td", values)))));
}

function showTip(event, lines) {
  const tip = byId("tip");
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.hidden = false;
  const below = event.clientY + 16;
  const fitsBelow = below + tip.offsetHeight < innerHeight;
  tip.style.left = "0";
  tip.style.left =
    `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${fitsBelow ? below : event.clientY - tip.offsetHeight - 8}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const digits = (value) => String(Number(value.toPrecision(3)));

// `value` is in the first unit, and each unit is `step` times the one before.
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.round(value) >= step && unit + 1 < units.length; unit++) {
    value /= step;
  }
  return `${digits(value)} ${units[unit]}`;
}

const formatSeconds = (seconds) =>
  seconds > 0 ? scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]) : "0 s";
const formatBytes = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const formatRate = (rate, unit) => `${scaled(rate, 1000, ["", "k", "M", "G", "T", "P"])}${unit}/s`;
const formatNumber = (count) => count.toLocaleString("en-US");
const formatCount = (count, one, many = `${one}s`) =>
  `${formatNumber(count)} ${count === 1 ? one : many}`;
const formatShare = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

