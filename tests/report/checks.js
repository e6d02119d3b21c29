// Runs at the end of a page. `check(name, given)` logs "passed", or throws.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const texts = (selector, within) => all(selector, within).map((element) => element.textContent);
const card = (number) => all(`.card[data-loop="${number}"]`)[0];
const shown = (name, within) => texts(`[data-figure="${name}"] b`, within)[0];
const press = (label, within) => all("button", within).find((b) => b.textContent === label).click();
const hashChanged = () => new Promise((done) => addEventListener("hashchange", done));

function same(found, expected) {
  if (JSON.stringify(found) !== JSON.stringify(expected)) {
    throw new Error(`${JSON.stringify(found)} is not ${JSON.stringify(expected)}`);
  }
}

// To the three digits that the page shows.
function near(found, expected) {
  if (!(Math.abs(found / expected - 1) < 0.01)) {
    throw new Error(`${found} is not near ${expected}`);
  }
}

function secondsIn(text) {
  const [value, unit] = text.split(" ");
  return value * { ns: 1e-9, "µs": 1e-6, ms: 1e-3, s: 1 }[unit];
}

// Reads a place in the roofline off its axes, as a person would.
function onAxes(x, y) {
  const read = (axis, field, place) => {
    const [a, b] = all(`[data-${axis}]`).map((tick) =>
      [tick.getCTM()[field], Math.log10(tick.dataset[axis])]);
    return 10 ** (a[1] + ((place - a[0]) * (b[1] - a[1])) / (b[0] - a[0]));
  };
  return [read("x", "e", x), read("y", "f", y)];
}

function pointOf(number) {
  const { e, f } = all(`.point[data-loop="${number}"] g`)[0].getCTM();
  return onAxes(e, f);
}

// How many of the timeline's pixels have a loop's colour.
function pixelsOf(number) {
  const colour = getComputedStyle(all(".badge", card(number))[0]).backgroundColor;
  const [red, green, blue] = colour.match(/\d+/g).map(Number);
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const pixels = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  const [wanted] = new Uint32Array(Uint8Array.of(red, green, blue, 255).buffer);
  return pixels.filter((pixel) => pixel === wanted).length;
}

function pointAt(type, time, row) {
  const { left, top } = canvas.getBoundingClientRect();
  canvas.dispatchEvent(
    new PointerEvent(type, { clientX: left + pixelOf(time), clientY: top + row.top + 5 }));
}

function sourceLines() {
  all(".fold").forEach((fold) => fold.click());
  return texts(".line code");
}

const CHECKS = {
  // `json` is what --json printed for the same run.
  realRun(json) {
    same(shown("Result"), String(json.result));
    near(secondsIn(shown("Median call")), json.seconds);
    same(shown("Launches"), "12");
    same(texts(".file > h3").map(baseName), ["phases.c", "total.h"]);
    same(json.loops.map((loop) => loop.launches), [10, 2]);
    json.loops.forEach((loop, i) => {
      same(shown("Device", card(i + 1)), loop.device);
      near(secondsIn(shown("Time", card(i + 1))), loop.seconds);
      const [intensity, rate] = pointOf(i + 1);
      near(rate / intensity, loop.bytes / loop.seconds);
      same(texts(".chosen td", card(i + 1))[0], `${loop.device} ✓`);
      same(/^Schedule \S+: /.test(texts(".schedule", card(i + 1))[0]), true);
    });
    same(all(".line.in-loop").map((line) => Number(line.dataset.line)), [5, 6, 7, 8, 3, 4, 5]);
    const { rows } = lanes.find((lane) => lane.name === "skeleton:0");
    same(rows.map((row) => row.name).filter(Boolean), ["launches", "copies", "set-up"]);
    same(sum(rows[0].spans, (span) => span.count), 12);
    press("Timeline", card(2));
    same(pixelsOf(2) > 0, true);
  },

  async madeUpRun() {
    same(texts("#finding"), ["1made_up.c:1 takes 75% of the loops' time, on gpu:0, where it " +
      "reaches 80% of what bandwidth allows."]);
    same(["Result", "Launches", "Moved"].map((name) => shown(name)),
      ["9007199254740993", "1,000,001", "3 MiB"]);
    same(texts("#loops tr[data-loop='1'] td").slice(1),
      ["gpu:0", "1,000,000", "300 ms", "75%", "800 GB/s", "80%"]);
    same(texts("#warnings"), ["made_up.c:1:1: warning: <b>careful</b>"]);
    same(texts("dd b", card(1)),
      ["gpu:0", "300 ms", "30%", "80%", "800 GB/s", "75%", "3 MiB", "1.25×"]);
    same(texts("tbody td", card(1)).slice(0, 11), ["gpu:0 ✓", "400 ns", "300 ns", "fastest",
      "other:0", "–", "–", "it has no fp64", "cpu:0", "2.5 µs", "–"]);
    same(all("a", card(2))[0].hash, "#loop-1");

    near(pointOf(1)[0], 1);
    near(pointOf(1)[1], 8e11);
    near(pointOf(3)[1] / pointOf(3)[0], 5e10);
    const ridge = all(".ceiling[data-id='gpu:0'] .fp32")[0].points[1];
    near(onAxes(ridge.x, ridge.y)[0], 20);
    near(onAxes(ridge.x, ridge.y)[1], 2e13);
    press("other:0");
    same(all(".ceiling").map((roof) => roof.dataset.id), ["gpu:0", "other:0", "cpu:0"]);

    same(lanes.map((lane) => [lane.name, lane.rows.length]),
      [["host", 1], ["gpu:0", 4], ["cpu:0", 1]]);
    same(Math.round(pixelsOf(1) / pixelsOf(3)), 3);  // 300 ms against 100 ms
    const [launches] = lanes[1].rows;
    pointAt("pointermove", 7e8, launches);
    same(texts("#tip")[0].split("\n")[1], "1,000,000 launches of 300 ns on average, within 400 ms");
    pointAt("pointerdown", 6e8, launches);
    pointAt("pointermove", 8e8, launches);
    pointAt("pointerup", 8e8, launches);
    near(view.start, 6e8);
    near(view.end, 8e8);
    same(pixelsOf(3), 0);
    pointAt("pointerdown", 7e8, launches);
    pointAt("pointerup", 7e8, launches);
    same(all(".card.selected").map((element) => element.dataset.loop), ["1"]);

    press("Whole run");
    all(".point[data-loop='3']")[0].dispatchEvent(new MouseEvent("click", { bubbles: true }));
    await hashChanged();
    same(all(".card.selected, tr.selected").map((element) => element.dataset.loop), ["3", "3"]);
    same([pixelsOf(1), pixelsOf(3) > 0], [0, true]);

    const background = () => getComputedStyle(document.body).backgroundColor;
    const before = background();
    press("Light / dark");
    same([background() !== before, pixelsOf(3) > 0], [true, true]);
  },

  oddText() {
    same(sourceLines(), [
      "/* \x3c/script>\x3cscript>document.title = 'run'\x3c/script> \x3c!-- \x3cscript> */",
      "/* \"double\" 'single' &amp; \\u0041 \u2028 é 😀 \ufffd {{data}} */",
      "/* <img src=x onerror=alert(1)> */",
      "void f(int n, float* x) {",
      "#pragma omp parallel for",
      "\tfor (int i = 0; i < n; i++) x[i] = 1;",
      "}",
    ]);
    same(all(".line.in-loop").map((line) => line.dataset.line), ["5", "6"]);
    same(texts(".card h4"), ["1<img src=x> \"a\" 'b' & \ufffd%23#.c:6"]);
    same([document.title, all("img").length], ["f · perfport report", 0]);
    same(shown("Device", card(1)), "reference");
  },

  bundle() {
    same(sourceLines(), []);
    same(texts(".card h4"), ["1phases.c:6", "2total.h:4"]);
  },

  noLoops() {
    same([shown("Result"), shown("Launches")], ["4", "0"]);
    same([all(".card, .point").length, sourceLines().length], [0, 18]);
  },
};

async function check(name, given) {
  await CHECKS[name](given);
  same(/NaN|undefined|Infinity|\[object/.exec(document.body.innerText), null);
  same(document.documentElement.scrollWidth <= innerWidth, true);
  same(performance.getEntriesByType("resource"), []);
  console.log("passed");
}
