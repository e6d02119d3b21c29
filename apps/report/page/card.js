// All that is known of one loop: for each device that ran it, the figures and why it went there.

function describeResources(visit) {
  return [
    visit.registers > 0 && formatCount(visit.registers, "register"),
    visit.sharedBytes > 0 && `${formatBytes(visit.sharedBytes)} shared`,
    visit.spilledBytes > 0 && `${formatBytes(visit.spilledBytes)} spilled`,
  ].filter(Boolean).join(", ");
}

function visitFigures(visit) {
  const timed = visit.seconds > 0;
  const resources = describeResources(visit);
  return html("dl", {},
    figure("Device", visit.device, formatCount(visit.launches, "launch", "launches")),
    timed && figure("Time", formatSeconds(visit.seconds),
      `${formatSeconds(visit.seconds / visit.ownLaunches)} a launch`),
    timed && figure("Share of the run", formatShare(visit.seconds / run.totalSeconds),
      `${formatShare(shareOfLoops(visit.seconds))} of the loops' time`),
    visit.reached > 0 && figure("Roofline", formatShare(visit.reached),
      `bound by ${CEILINGS[visit.ceiling]}`),
    timed && figure("Speed", formatRate(visit.bytes / visit.seconds, "B"),
      formatRate(visit.operations / visit.seconds, "OP")),
    visit.occupancy > 0 ? figure("Occupancy", formatShare(visit.occupancy), resources) :
      resources && figure("Resources", resources),
    timed && figure("Moved", formatBytes(visit.bytesMoved), "between memories"),
    visit.variants > 1 && figure("Tuning",
      visit.tuningGain > 0 ? `${visit.tuningGain.toFixed(2)}×` : "–",
      formatCount(visit.variants, "variant") +
        (visit.variantsWaiting > 0 ? `, ${visit.variantsWaiting} to try` : "")));
}

function describePrediction(candidate) {
  const parts = [
    ["running", candidate.run], ["transfers", candidate.transfer],
    ["start-up and compiling", candidate.startup], ["other loops", candidate.company],
  ];
  return [
    `${candidate.device}, predicted for one trip`,
    ...parts.map(([name, seconds]) => seconds > 0 && `${name}: ${formatSeconds(seconds)}`),
  ];
}

function candidateTable(candidates) {
  const slowest = Math.max(...candidates.map((each) => (each.canServe ? each.predicted : 0)));
  const rows = candidates.map((candidate) => [
    { class: candidate.chosen ? "chosen" : "" },
    `${candidate.device}${candidate.chosen ? " ✓" : ""}`,
    candidate.canServe ? html("span", {
      onpointermove: (event) => showTip(event, describePrediction(candidate)),
      onpointerleave: hideTip,
    }, bar(candidate.predicted / slowest), formatSeconds(candidate.predicted)) : "–",
    candidate.samples > 0 ? formatSeconds(candidate.measured) : "–",
    candidate.reason,
  ]);
  return table([["Considered"], ["Predicted, a trip"], ["Measured, a launch"], ["Why"]], rows);
}

function drawVisit(visit) {
  const host = visit.fusedLaunches > 0 && loopAt(visit.fusedLine, visit.device);
  const notes = visit.notes.split("\n").filter(Boolean);
  const [, name, meaning] = /^([^:]*)(.*)$/s.exec(visit.schedule);
  return html("div", { class: "visit" },
    visit.ownLaunches > 0 && visitFigures(visit),
    visit.fusedLaunches > 0 && html("p", {},
      `Fused into `, host ? linkTo(host) : `the loop at line ${visit.fusedLine}`,
      ` for ${formatCount(visit.fusedLaunches, "launch", "launches")} on ${visit.device}, ` +
      "whose time is counted there."),
    name && html("p", { class: "schedule" }, "Schedule ", html("b", {}, name), meaning),
    notes.length > 0 && html("ul", {}, notes.map((note) => html("li", {}, note))),
    visit.candidates.length > 0 && candidateTable(visit.candidates));
}

function goToRoofline(loop) {
  select(loop);
  byId("roofline").scrollIntoView();
}

function drawCard(loop) {
  return html("article", { class: "card", ...ofLoop(loop) },
    html("div", { class: "controls" },
      html("h4", {}, badge(loop), loop.name, loop.visits[0].sequential && ", with no directive"),
      plotted.some((visit) => visit.loop === loop) && button("Roofline", () => goToRoofline(loop)),
      launchesOf(loop).length > 0 && button("Timeline", () => goToTimeline(loop))),
    loop.visits.map(drawVisit));
}

