// The timeline's events, sorted into a lane for each device and rows within it. Times are in ns.

// By pp_event_kind.
const KINDS = {
  1: { row: "launches", order: 0, noun: "launch", plural: "launches" },
  2: { row: "copies", order: 1, noun: "upload", colour: "--copy" },
  4: { row: "copies", order: 1, noun: "download", colour: "--copy" },
  8: { row: "copies", order: 1, noun: "eviction", colour: "--warn" },
  16: { row: "set-up", order: 2, noun: "compile", colour: "--setup", light: true },
  32: { row: "set-up", order: 2, noun: "start-up", colour: "--call", light: true },
  64: { row: "calls", order: 0, noun: "call", colour: "--call", light: true },
  512: { row: "copies", order: 1, noun: "peer copy", plural: "peer copies", colour: "--copy" },
};
const [LAUNCH, COMPILE, RANGE] = [1, 16, 64];
const MAX_ROWS_OF_A_KIND = 3;

function decodeSpans(track) {
  const spans = [];
  for (let i = 0, start = 0; i < track.spans.length; i += 5) {
    const [step, busy, idle, count, bytes] = track.spans.slice(i, i + 5);
    start += step;
    spans.push({ track, start, end: start + busy + idle, busy, count, bytes });
  }
  return spans;
}

// A compile is named after its target.
function deviceOf(track) {
  const targeted =
    run.devices.filter(({ target }) => track.kind === COMPILE && target === track.name);
  return run.devices.find(({ id }) => id === track.device) ?? targeted.find(isUsed) ?? targeted[0];
}

const tracks = run.tracks.filter((track) => track.kind in KINDS);
for (const track of tracks) {
  const kind = KINDS[track.kind];
  const line = /, line (\d+)(?: and \d+ more, fused)?$/.exec(track.name)?.[1];
  track.loop = track.kind === LAUNCH ? loopAt(Number(line), track.device) : undefined;
  track.colour = track.loop?.colour ?? kind.colour ?? "--soft";
  track.label = track.loop?.name ?? ([LAUNCH, RANGE].includes(track.kind) ? track.name : kind.noun);
  track.owner = deviceOf(track);
  track.spans = decodeSpans(track);
}
const allSpans = tracks.flatMap((track) => track.spans).sort((a, b) => a.start - b.start);

// Events of several threads may overlap, and then get more rows. Merged ones share theirs.
function splitOverlaps(spans) {
  const rows = [];
  for (const span of spans) {
    const isFree = (row) => span.count > 1 || row.end <= span.start;
    if (!rows.some(isFree) && rows.length < MAX_ROWS_OF_A_KIND) {
      rows.push({ end: 0, spans: [] });
    }
    const row = rows.find(isFree) ?? rows.at(-1);
    row.spans.push(span);
    row.end = span.count > 1 ? row.end : Math.max(row.end, span.end);
  }
  return rows.map((row) => row.spans);
}

function rowsOf(spans) {
  const groups = [];
  for (const span of spans) {
    const { order, row } = KINDS[span.track.kind];
    const { queue } = span.track;
    const name = order === 0 && queue > 0 ? `queue ${queue}` : row;
    let group = groups.find((known) => known.name === name);
    if (!group) {
      groups.push(group = { name, order, queue, spans: [] });
    }
    group.spans.push(span);
  }
  return groups.sort((a, b) => a.order - b.order || a.queue - b.queue).flatMap((group) => {
    const isLaunches = group.spans[0].track.kind === LAUNCH;
    return (isLaunches ? [group.spans] : splitOverlaps(group.spans)).map((part, i) =>
      ({ name: i === 0 ? group.name : "", height: isLaunches ? 30 : 16, spans: part }));
  });
}

const lanes = [undefined, ...run.devices].map((device) => ({
  name: device?.id ?? "host",
  rows: rowsOf(allSpans.filter((span) => span.track.owner === device)),
})).filter((lane) => lane.rows.length > 0);

function describeSpan({ track, start, end, busy, count, bytes }) {
  const { noun, plural } = KINDS[track.kind];
  const isCopy = KINDS[track.kind].row === "copies";
  return [
    track.kind === COMPILE ? `compile for ${track.name}` : track.label,
    count > 1 ?
      `${formatCount(count, noun, plural)} of ${formatSeconds(busy / count / 1e9)} on average, ` +
        `within ${formatSeconds((end - start) / 1e9)}` :
      formatSeconds(busy / 1e9),
    `starting at ${formatSeconds(start / 1e9)}`,
    isCopy && busy > 0 && `${formatBytes(bytes)}, at ${formatRate((1e9 * bytes) / busy, "B")}`,
    !isCopy && bytes > 0 && `after copying ${formatBytes(bytes)}`,
    track.variant && `${track.trial ? "a trial of" : "as"} ${track.variant}`,
  ];
}

