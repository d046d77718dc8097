// The list of flights: a trend across them, and keys to move through them.
const VERDICT_SHAPES = { anomalous: 2, review: 3, inconclusive: 1, nominal: 0 };

function drawTrend(frame, measure) {
  const [width, height, { flights }] = [frame.width, 200, data];
  const known = measure.values.filter((value) => value !== null);
  const limits = measure.unit === "0 to 1" ? [0, 1] : [Math.min(...known), Math.max(...known)];
  const y = scale(padded(...limits), [height - 36, 6]);
  const x = scale([-0.5, flights.length - 0.5], [76, width - 8]);
  const points = measure.values.map((value, at) => value !== null && [x(at), y(value)]);
  const longest = Math.min(22, Math.max(...flights.map(({ name }) => name.length)));
  const stride = Math.ceil((flights.length * (6.2 * longest + 10)) / (x.end - x.start));
  const short = (name) => (name.length > longest ? `…${name.slice(1 - longest)}` : name);
  paint(frame, width, height, `${measure.name} across flights`, [
    verticalAxis(x, y, measure.unit),
    svg("path", {
      class: "axis",
      d: `M${x.start},${y.start}H${x.end}${flights.map((_, at) => `M${x(at)},${y.start}v3`).join("")}`,
    }),
    flights.map(({ name }, at) => at % stride === 0 && label(x(at), y.start + 16, short(name))),
    label(
      (x.start + x.end) / 2,
      height - 4,
      data.dated ? "flights, in the order flown" : "flights, by name",
      "middle",
      { class: "unit" },
    ),
    svg("path", {
      class: "curve trend",
      d: known.length ? `M${points.filter(Boolean).join(" ")}` : "",
    }),
    flights.map(
      ({ name, verdict, link }, at) =>
        points[at] &&
        svg(
          "a",
          { href: `./${link}/report.html`, class: verdict },
          svg("path", {
            class: "point",
            d: `M0,0${SHAPES[VERDICT_SHAPES[verdict]]}`,
            transform: `translate(${points[at]})scale(1.5)`,
          }),
          svg("title", {}, `${name}, ${verdict}: ${figure(measure.values[at])}`),
        ),
    ),
  ]);
}

const choice = one("#measure");
if (choice) {
  for (const [name, measures] of Map.groupBy(data.measures, ({ group }) => group)) {
    const option = (measure) =>
      html(
        "option",
        { value: data.measures.indexOf(measure) },
        ["Flight", "Assessed"].includes(name) ? measure.name : `${name}: ${measure.name}`,
      );
    choice.append(html("optgroup", { label: name }, measures.map(option)));
  }
  choice.onchange = () => drawTrend(one("#trend"), data.measures[choice.value]);
  whenSized(one("#trend"), choice.onchange);
}

function moveFocus(step) {
  const links = all("table.flights a");
  links[clamp(links.indexOf(document.activeElement) + step, 0, links.length - 1)]?.focus();
}
onKeys({ j: () => moveFocus(1), k: () => moveFocus(-1) });
