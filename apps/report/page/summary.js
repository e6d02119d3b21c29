// The heading, the run's totals, and the table of loops.

function finding() {
  const [top] = visitsByTime;
  if (!top) {
    return "No loop was launched.";
  }
  if (!(top.seconds > 0)) {
    return "No loop was timed.";
  }
  const limit = CEILINGS[top.ceiling];
  return [
    linkTo(top.loop),
    ` takes ${formatShare(shareOfLoops(top.seconds))} of the loops' time, on ${top.device}`,
    top.reached > 0 && `, where it reaches ${formatShare(top.reached)} of what ${limit} allows`,
    ".",
  ];
}

function drawFigures() {
  const devices = [...new Set(visitsByTime.map((visit) => visit.device))];
  const repeated = run.calls > 1;
  filled(byId("figures"), {}, [
    figure(repeated ? "Median call" : "The call", formatSeconds(run.seconds),
      repeated && `first of ${formatNumber(run.calls)}: ${formatSeconds(run.firstSeconds)}`),
    loopSeconds > 0 && figure("In loops", formatSeconds(loopSeconds),
      `of ${formatSeconds(run.totalSeconds)}${repeated ? " in all calls" : ""}`),
    figure("Launches", formatNumber(sum(run.visits, (visit) => visit.ownLaunches)),
      devices.length > 0 && `on ${devices.join(", ")}`),
    figure("Moved", formatBytes(run.bytesMoved), "between memories"),
    figure("Compiling", formatSeconds(run.compileSeconds), formatCount(run.compiles, "compile")),
    figure("Start-up", formatSeconds(run.startupSeconds), "of drivers"),
    run.result && figure("Result", run.result),
  ]);
}

function loopRow(visit) {
  const share = shareOfLoops(visit.seconds);
  const timed = visit.seconds > 0;
  return [
    { ...ofLoop(visit.loop), onclick: () => goToSource(visit.loop) },
    linkTo(visit.loop),
    visit.device,
    formatNumber(visit.launches),
    timed ? formatSeconds(visit.seconds) : visit.ownLaunches === 0 ? "fused" : "–",
    timed ? [formatShare(share), bar(share)] : "–",
    formatSpeed(visit),
    visit.reached > 0 ? formatShare(visit.reached) : "–",
  ];
}

function deviceRow(device) {
  const own = run.visits.filter((visit) => visit.device === device.id);
  const rate = (value, unit) => (value > 0 ? formatRate(value, unit) : "–");
  return [
    {},
    [device.id, " ", html("small", {}, device.name)],
    own.length > 0 ? formatSeconds(sum(own, (visit) => visit.seconds)) : "–",
    rate(device.bandwidth, "B"),
    rate(device.fp32, "OP"),
    rate(device.fp64, "OP"),
  ];
}

function drawDevices() {
  const columns = [
    ["Device"], ["In loops", "number"], ["Bandwidth", "number"], ["fp32", "number wide"],
    ["fp64", "number wide"],
  ];
  filled(byId("loops"), {}, run.devices.length === 0 ? [] : [
    html("h2", {}, "Devices"),
    html("div", { id: "devices" }, table(columns, run.devices.map(deviceRow))),
  ]);
}

function drawSummary() {
  const file = run.files[0] ? baseName(run.files[0].path) : "";
  document.title = `${run.function} · perfport report`;
  filled(byId("title"), {}, [run.function, " ", html("small", {}, file)]);
  filled(byId("finding"), {}, [finding()]);
  byId("command").textContent = run.command;
  byId("warnings").textContent = run.warnings;
  byId("warnings").hidden = run.warnings === "";
  drawFigures();
  const columns = [
    ["Loop"], ["Device"], ["Launches", "number wide"], ["Time", "number"], ["Share", "number"],
    ["Speed", "number wide"], ["Roofline", "number"],
  ];
  filled(byId("loops"), {}, run.visits.length === 0 ?
    [html("p", { class: "empty" }, "No loop was launched.")] : [
      html("div", { class: "scroll" }, table(columns, visitsByTime.map(loopRow))),
      html("p", { class: "hint" },
        "Share is of the loops' time in all calls. Roofline is the part reached of the device's " +
        "limit in bandwidth, arithmetic or launch cost; data that stays in a cache can pass 100%."),
    ]);
  drawDevices();
}

