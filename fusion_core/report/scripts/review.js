// Decisions, notes, clock corrections and the signature.

/** Open a dialog with these values. `submit` gets the fields as the user left them. */
function enquire(id, values, submit) {
  const dialog = one(id);
  const form = one("form", dialog);
  one("#labels").replaceChildren(...stage.review.labels.map((value) => html("option", { value })));
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  form.onsubmit = () => void submit(Object.fromEntries(new FormData(form)));
  dialog.showModal();
  one("input", form).select();
}
for (const button of all("dialog .cancel")) button.onclick = () => button.closest("dialog").close();

const withEvent = (action) => () =>
  stage.event === null ? tell("This flight has no events.") : action(stage.event);
const labelOf = (event) => {
  const decided = stage.review.decisions[event];
  const { diagnosis } = data.events[event];
  if (decided && decided.decision !== "dismissed") return decided.label;
  return diagnosis === "unknown" ? null : diagnosis;
};
const decide = (event, label, done) =>
  save(
    "decide",
    () => ({ event, label, replaces: stage.review.decisions[event]?.id }),
    `Event ${event + 1} ${done}.`,
  );
const confirmAll = (events) =>
  events.map((event) =>
    decide(event, labelOf(event) ?? labelOf(events[0]) ?? "fault", "confirmed"),
  );
const dismissAll = (events) => events.map((event) => decide(event, "nominal", "dismissed"));
const relabelAll = (events) =>
  enquire("#relabel", { label: labelOf(events[0]) ?? "" }, ({ label }) =>
    events.map((event) => decide(event, label, `labelled ${label}`)),
  );
const withRelated = (chosen) => [
  chosen,
  ...[...data.events.keys()].filter(
    (other) =>
      other !== chosen &&
      data.events[other].leader === data.events[chosen].leader &&
      !stage.review.decisions[other],
  ),
];
const withdraw = (id) => save("withdraw", () => ({ id: id() ?? "" }), "Withdrawn.");

function spanInHand() {
  const [start, end] = stage.selection ?? [stage.now, Math.min(stage.now + 5, WHOLE[1])];
  return { start: start.toFixed(2), end: end.toFixed(2) };
}

/** What is on screen may be shifted by a correction that no run has applied yet. */
const unshifted = ({ start, end, source }) => ({
  source,
  start: start - shiftOf(source),
  end: end - shiftOf(source),
});

function markMiss() {
  enquire(
    "#mark",
    { ...spanInHand(), source: stage.selectedIn ?? data.live.reference },
    (fields) => {
      save(
        "mark",
        () => ({ ...unshifted(fields), label: fields.label }),
        `Marked as ${fields.label}.`,
      );
      stage.set({ selection: null, selectedIn: null });
    },
  );
}

function addNote() {
  const onEvent = stage.event !== null && !stage.selection;
  const span = stage.selection
    ? spanInHand()
    : { start: stage.now.toFixed(2), end: stage.now.toFixed(2) };
  const about = onEvent
    ? { event: stage.event }
    : unshifted({ ...span, source: stage.selectedIn ?? data.live.reference });
  one("#note h2").textContent =
    `Note on ${onEvent ? `event ${stage.event + 1}` : `${span.start} to ${span.end} s`}`;
  enquire("#note", { text: "" }, ({ text }) =>
    save("note", () => ({ ...about, text }), "Note saved."),
  );
}

function signOff() {
  const { undecided } = stage.review;
  one("#unfinished").textContent = undecided
    ? `Events that are still undecided: ${undecided}.`
    : "";
  enquire("#sign", { by: localStorage.reviewer ?? data.live.user, remark: "" }, (fields) => {
    localStorage.reviewer = fields.by;
    save("sign", () => ({ ...fields, review: stage.review.hash }), `Signed: ${fields.decision}.`);
  });
}

function selectTo(edge) {
  const span = [...(stage.selection ?? [stage.now, stage.now])].with(edge, stage.now);
  stage.set({ selection: span[0] <= span[1] ? span : [stage.now, stage.now], selectedIn: null });
}

const clock = one("#clock");
if (clock) {
  const { source, start } = clock.elements;
  const judgedAt = () => Number(source.selectedOptions[0].dataset.start);
  const reset = () => {
    stage.set({ shifts: stage.review.pending });
    start.value = (judgedAt() + shiftOf(source.value)).toFixed(3);
  };
  const correct = (to, done) =>
    save("clock", () => ({ source: source.value, start: to }), done).then(reset);
  source.onchange = reset;
  start.oninput = () =>
    start.value &&
    stage.set({ shifts: { ...stage.review.pending, [source.value]: start.value - judgedAt() } });
  start.onkeydown = ({ key, shiftKey }) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[key];
    if (key === "Escape") reset();
    if (!direction) return true;
    start.value = (Number(start.value) + direction * (shiftKey ? 1 : 0.05)).toFixed(3);
    start.oninput();
    return false;
  };
  clock.onsubmit = (submission) => {
    submission.preventDefault();
    correct(Number(start.value), "Saved. Run the flight again to judge it on this clock.");
    start.blur();
  };
  one("#uncorrect").onclick = () => correct(null, "The correction is withdrawn.");
  stage.on(["review"], () => clock.contains(document.activeElement) || reset());
  keys.t = () => {
    clock.closest("details").open = true;
    start.select();
  };
  reset();
}

addEventListener(
  "click",
  ({ target }) => target.dataset.withdraw && withdraw(() => target.dataset.withdraw),
);
const leaveFor = (link) => () =>
  link !== null && inTurn(() => location.assign(`../${link}/report.html`));
Object.assign(keys, {
  c: withEvent((event) => confirmAll([event])),
  d: withEvent((event) => dismissAll([event])),
  r: withEvent((event) => relabelAll([event])),
  C: withEvent((event) => confirmAll(withRelated(event))),
  D: withEvent((event) => dismissAll(withRelated(event))),
  R: withEvent((event) => relabelAll(withRelated(event))),
  u: withEvent((event) => withdraw(() => stage.review.decisions[event]?.id)),
  i: () => selectTo(0),
  o: () => selectTo(1),
  m: markMiss,
  n: addNote,
  s: signOff,
  "[": leaveFor(data.live.previous),
  "]": leaveFor(data.live.next),
});
