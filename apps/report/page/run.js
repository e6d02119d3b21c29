// The run that page.cpp wrote, and which loop is selected. A visit is one loop on one device.

const run = JSON.parse(byId("data").textContent);
const loopSeconds = sum(run.visits, (visit) => visit.seconds);
const LOOP_COLOURS = 8;
const CEILINGS = { 1: "bandwidth", 2: "fp32", 3: "fp64", 4: "launch cost" };  // pp_ceiling

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

// Visits come in source order, so those of one loop are adjacent.
const loops = [];
for (const visit of run.visits) {
  const { file, line, column } = visit;
  const last = loops.at(-1);
  if (last?.file !== file || last.line !== line || last.column !== column) {
    loops.push({
      file, line, column,
      number: loops.length + 1,
      name: `${baseName(run.files[file].path)}:${line}`,
      colour: `--loop${loops.length % LOOP_COLOURS}`,
      visits: [],
      seconds: 0,
    });
  }
  visit.loop = loops.at(-1);
  visit.loop.visits.push(visit);
  visit.loop.seconds += visit.seconds;
  visit.ownLaunches = visit.launches - visit.fusedLaunches;
  visit.reached = visit.seconds > 0 ? visit.rooflineSeconds / visit.seconds : 0;
}

const visitsByTime = [...run.visits].sort((a, b) => b.seconds - a.seconds);
const isUsed = (device) => run.visits.some((visit) => visit.device === device.id);
const shareOfLoops = (seconds) => (loopSeconds > 0 ? seconds / loopSeconds : 0);

// Launches and fused loops name only a line, which loops of two files may share.
function loopAt(line, device) {
  const found = run.visits.filter((visit) =>
    visit.line === line && visit.device === device && visit.ownLaunches > 0);
  return found.length === 1 ? found[0].loop : undefined;
}

let selected;

// The attributes of any element that stands for a loop.
const ofLoop = (loop) => ({ "data-loop": loop.number, style: `--colour:var(${loop.colour})` });
const badge = (loop) => html("span", { class: "badge", ...ofLoop(loop) }, String(loop.number));
const linkTo = (loop) => html("a", { href: `#loop-${loop.number}` }, badge(loop), loop.name);

function markSelected() {
  for (const element of document.querySelectorAll("[data-loop]")) {
    element.classList.toggle("selected", Number(element.dataset.loop) === selected?.number);
  }
}

function select(loop) {
  selected = loop;
  markSelected();
  dispatchEvent(new Event("loop-selected"));
}

function goToSource(loop) {
  select(loop);
  location.hash = `loop-${loop.number}`;
}

// What a visit achieved, in the unit of whatever limits it.
function formatSpeed(visit) {
  if (!(visit.seconds > 0)) {
    return "–";
  }
  return CEILINGS[visit.ceiling]?.startsWith("fp") ?
    formatRate(visit.operations / visit.seconds, "OP") :
    formatRate(visit.bytes / visit.seconds, "B");
}

