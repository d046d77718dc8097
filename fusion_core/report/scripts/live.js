// A flight that is being watched: its latest snapshot, drawn afresh twice a second.
const STALE = 4; // seconds without a snapshot
const LEVELS = ["anomalous", "review", "note"];
const badge = (level, text = level) => html("span", { class: `badge ${level}` }, text);

function line(x, y, { t, v }, kind) {
  const moves = v.map((value, at) =>
    value === null ? "" : `${v[at - 1] == null ? "M" : "L"}${x(t[at])},${y(value)}h0`,
  );
  return svg("path", { class: `curve ${kind}`, d: moves.join("") });
}

function drawLive(frame, width, curve, { name, unit, span, range, state, marks }) {
  const x = scale(span, [64, width - 8]);
  const y = scale(range, [120, 6]);
  const during = state.events.filter((event) => event.level !== "note" && event.end >= span[0]);
  const shade = ({ start, end, level }) => {
    const left = x(Math.max(start, span[0]));
    const box = { x: left, y: y.end, width: Math.max(2, x(end) - left), height: y.start - y.end };
    return svg("rect", { ...box, class: level, fill: "var(--tone)", opacity: 0.14 });
  };
  paint(frame, width, 156, name, [
    verticalAxis(x, y, unit),
    horizontalAxis(x, y.end, y.start, "flight time (s)"),
    during.map(shade),
    Object.entries(marks ?? {}).map(([level, at]) =>
      svg("path", { class: level, stroke: "var(--tone)", d: `M${x.start},${y(at)}H${x.end}` }),
    ),
    line(x, y, curve, marks ? "score" : "c1"),
  ]);
}

function showTraces(state) {
  const frames = state.traces.map(() => html("div", { class: "frame" }));
  const caption = ({ name }) => html("figcaption", {}, html("b", {}, name));
  one("#traces").replaceChildren(
    ...state.traces.map((it, at) => html("figure", { class: "plot" }, caption(it), frames[at])),
  );
  const span = [Math.max(0, state.time - 60), Math.max(60, state.time)];
  state.traces.forEach((trace, at) => {
    const known = trace.v.filter((value) => value !== null);
    const range = padded(Math.min(...known), Math.max(...known));
    drawLive(frames[at], frames[at].clientWidth, trace, { ...trace, span, range, state });
  });
}

function alarmRow(event) {
  const cells = [
    html("td", {}, badge(event.level)),
    html("td", { class: "number" }, event.start.toFixed(1)),
    html("td", { class: "number" }, event.status === "raised" ? "going on" : event.end.toFixed(1)),
    html("td", {}, event.summary || event.diagnosis || event.rule),
    html("td", {}, event.channels.map(({ name }) => name).slice(0, 3).join(", ")),
  ];
  return html("tr", {}, cells);
}

function showSources({ clocks = {}, silent }) {
  const source = (name) =>
    html(
      "span",
      {},
      html("b", {}, `${name} `),
      name in silent
        ? badge("failed", `silent since ${silent[name].toFixed(1)} s`)
        : html("span", { class: "faint" }, `sending, clock: ${clocks[name]}`),
    );
  one("#sources").replaceChildren(...Object.keys({ ...clocks, ...silent }).map(source));
}

function showLive(state) {
  showSources(state);
  one("#now").textContent = "time" in state ? `${state.time.toFixed(1)} s` : "waiting for samples";
  if (!("time" in state)) return;
  const worst = LEVELS.slice(0, 2).find((level) => state.events.some((it) => it.level === level));
  one("#head").className = `card verdict ${worst ?? ""}`;
  one("#level").replaceChildren(badge(worst ?? "note", worst ?? "no alarm so far"));
  const unjudged = Object.entries(state.unjudged);
  one("#unjudged").hidden = !unjudged.length;
  one("#unjudged").replaceChildren(
    ...unjudged.map(([what, why]) => html("li", {}, `${what} is not being judged: ${why}`)),
  );
  const span = [Math.max(0, state.time - state.shown), Math.max(60, state.time)];
  const about = { name: "Fused score", unit: "0 to 1", span, range: [0, 1], state };
  const frame = one("#score");
  drawLive(frame, frame.clientWidth, state.score, { ...about, marks: state.thresholds });
  one("#detectors").replaceChildren(
    ...Object.entries(state.detectors).map(([name, evidence]) =>
      html("span", {}, `${name}: `, html("b", {}, evidence?.toFixed(2) ?? "abstains")),
    ),
  );
  one("#alarms").replaceChildren(...state.events.map(alarmRow));
  one("#pictures").replaceChildren(
    ...Object.entries(state.pictures).map(([name, src]) =>
      html("figure", {}, html("img", { src, alt: name }), html("figcaption", {}, name)),
    ),
  );
  showTraces(state);
}

function complain(text) {
  Object.assign(one("#trouble"), { textContent: text, hidden: !text });
}

async function refresh() {
  const answer = await fetch("api/live").catch(() => null);
  const state = answer?.ok && (await answer.json());
  if (state?.is_over) return location.replace("report.html");
  setTimeout(refresh, 500);
  if (!state) return complain("The server does not answer, so this page is out of date.");
  const stopped = `Nothing has been judged for ${Math.round(state.age)} s. The watch is making its
    report, or was killed. If so, \`flightfuse run\` on this flight's folder judges what it stored.`;
  complain(state.age > STALE ? stopped : "");
  showLive(state);
}
refresh();
