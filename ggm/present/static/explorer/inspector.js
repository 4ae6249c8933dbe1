// The panel beside the network: the legend, and all that is known of the picked node or pair.

const MOST_NEIGHBOURS = 60;
const MOST_GROUPS = 14;
const nodeTable = pageData.tables.nodes;

const toneOf = (value) => (value < 0 ? "negative" : "positive");
const swatch = (colour) => el("i", { class: "swatch", style: `background:${colour}` });
const nameButton = (name) =>
  el("button", { class: "link", onclick: () => selection.set([name]) }, name);
const fact = (term, value) => [el("dt", {}, term), el("dd", {}, value)];

// Rows of [text, value, key] with bars that grow from a shared zero.
function barList(rows) {
  const values = rows.map(([, value]) => value);
  const low = Math.min(0, ...values);
  const span = Math.max(0, ...values, low + 0.1) - low;
  const item = ([text, value, key]) => {
    const place = `left:${(100 * (Math.min(value, 0) - low)) / span}%;width:${(100 * Math.abs(value)) / span}%`;
    const track = el("span", { class: "track" }, el("i", { class: toneOf(value), style: place }));
    const parts = [
      el("span", { class: "name" }, text),
      track,
      el("span", { class: "value" }, decimal(value)),
    ];
    return el(
      "li",
      {},
      el(key ? "button" : "div", { onclick: key && (() => selection.set(key)) }, parts),
    );
  };
  return el("ul", { class: "bars" }, rows.map(item));
}

function nodeDetail(node) {
  const { edges, values, count } = view.get();
  const [name, cells] = [net.names[node], nodeTable.rows[node]];
  const own = edges.filter((at) => touches(at, node));
  const neighbour = (at) => [
    net.names[otherEnd(at, node)],
    values[at],
    [name, net.names[otherEnd(at, node)]],
  ];
  const measures = nodeTable.columns.map(({ name, title, format }, at) =>
    name === "variable" || isMissing(cells[at]) ? [] : fact(title, formatted(cells[at], format)),
  );
  const onchange = ({ target }) =>
    nodeOf.has(target.value) && target.value !== name && selection.set([name, target.value]);
  return [
    el("h3", {}, swatch(net.vis.nodes[node].color), name),
    el("dl", {}, measures),
    el("h4", {}, `${counted(own.length, "neighbour")} in this view`),
    barList(own.slice(0, MOST_NEIGHBOURS).map(neighbour)),
    count > edges.length &&
      el("p", { class: "small" }, `This file lists only ${whole(edges.length)} of the edges.`),
    own.length > MOST_NEIGHBOURS && el("p", { class: "small" }, "The edge table lists the rest."),
    el("input", {
      list: "variables",
      placeholder: "Pair it with…",
      "aria-label": `Pair ${name} with`,
      onchange,
    }),
  ];
}

const STATUS_MEANINGS = {
  present: "The test tells it from zero.",
  absent: `It is shown to be within ±${net.run.negligible}.`,
  undecided: "The data can neither tell it from zero nor show it to be small.",
  selected: "The estimator kept it. It was not tested.",
  "not selected": "It was left out, which does not show that it is zero.",
};

function pairFacts(record) {
  const interval = (low, high) => `${decimal(low)} to ${decimal(high)}`;
  const coverage = `${+(100 * (1 - net.run.level)).toFixed(4)}% interval`;
  const { at, ci_low, ci_high, p_value, p_adjusted, regularised, inclusion } = record;
  const correction = view.get().correction;
  return el("dl", {}, [
    !isMissing(ci_low) && fact(coverage, interval(ci_low, ci_high)),
    !isMissing(p_value) && fact("p-value", FORMATS.p(p_value)),
    !isMissing(p_value) &&
      correction !== "none" &&
      fact(`After ${net.corrections[correction]}`, FORMATS.p(p_adjusted)),
    !isMissing(regularised) && fact("Regularised estimate", decimal(regularised)),
    !isMissing(inclusion) && fact("Kept in resamples", FORMATS.percent(inclusion)),
    !isMissing(pairs.bootstrap_ci_low?.[at]) &&
      fact("Range of resamples", interval(pairs.bootstrap_ci_low[at], pairs.bootstrap_ci_high[at])),
  ]);
}

function pathDetail(record) {
  const steps = controlPath(record.at);
  if (!steps) {
    const advice = "This file holds control paths for the strongest pairs only. For this one, run ";
    return el("p", { class: "small" }, advice, el("code", {}, "ggm pair"), ".");
  }
  const rows = steps.map(([control, value]) => [`+ ${control}`, value]);
  return [
    el("h4", {}, "Control path"),
    sentences[record.at] && el("p", { class: "sentence" }, sentences[record.at]),
    barList([
      ["No controls", record.marginal],
      ...rows,
      ["All controls", record.partial_correlation],
    ]),
    el(
      "p",
      { class: "small" },
      "Controls are added one at a time, the one that moves the correlation most first.",
    ),
  ];
}

function pairDetail(one, other) {
  const title = el("h3", {}, nameButton(net.names[one]), " – ", nameButton(net.names[other]));
  const record = pairRecord(one, other);
  if (!record)
    return [
      title,
      el("p", {}, "This pair is not among the strongest, so this file does not hold it."),
    ];
  const figure = (term, value) =>
    el("div", {}, el("strong", { class: toneOf(value) }, decimal(value)), term);
  const { edges, asRun } = view.get();
  const inView = edges.includes(record.at);
  const inRun = Boolean(pairs.kept[record.at]);
  const hidden = record.status === "present" && !inRun && net.run.minimum;
  return [
    title,
    el(
      "div",
      { class: "figures" },
      figure("partial", record.partial_correlation),
      figure("marginal", record.marginal),
    ),
    el("p", { class: "status" }, el("b", {}, record.status), ` ${STATUS_MEANINGS[record.status]}`),
    hidden && el("p", { class: "small" }, `It is below the minimum size of ${net.run.minimum}.`),
    !asRun &&
      inView !== inRun &&
      el("p", { class: "small" }, `That is as run. This view ${inView ? "shows" : "hides"} it.`),
    pairFacts(record),
    pathDetail(record),
  ];
}

function drawDetail() {
  const [detail, picked] = [find("#detail"), pickedNodes()];
  const hadFocus = detail.contains(document.activeElement);
  const close = el(
    "button",
    { class: "close", "aria-label": "Close", onclick: () => selection.set(null) },
    "×",
  );
  const parts = picked.length
    ? [close, ...(picked.length === 1 ? nodeDetail : pairDetail)(...picked)]
    : [];
  detail.replaceChildren(...present(parts));
  detail.hidden = !picked.length;
  if (hadFocus) (picked.length ? detail : stage).focus({ preventScroll: true });
}

function lineSample(tone, width, opacity, text) {
  const pattern = tone === "negative" && dashes(width).join(" ");
  const look = {
    style: `stroke:var(--${tone})`,
    "stroke-width": width,
    opacity,
    "stroke-dasharray": pattern,
  };
  return el(
    "li",
    {},
    svgEl("svg", { width: 30, height: 12 }, svgEl("path", { d: "M0 6h30", ...look })),
    text,
  );
}

function drawOverview() {
  const { measure, edges, values } = view.get();
  const { title, samples, widths, opacities } = net.measures[measure];
  const sizes = samples.map(([size, grade]) =>
    lineSample("ring", widths[grade], opacities[grade], `${size}`),
  );
  find("#line-key").replaceChildren(
    el("h4", {}, title),
    el(
      "ul",
      { class: "key" },
      lineSample("positive", 2.5, 1, "Positive"),
      lineSample("negative", 2.5, 1, "Negative"),
    ),
    el("ul", { class: "key" }, sizes),
  );
  const rows = edges.slice(0, 6).map((at) => [keyAt(at).join(" – "), values[at], keyAt(at)]);
  find("#strongest").replaceChildren(
    ...(rows.length ? [el("h4", {}, "Strongest edges"), barList(rows)] : []),
  );
}

function drawGroups() {
  const pick = (group) => {
    litGroup.set(litGroup.get() === group ? null : group);
    selection.set(null);
  };
  const buttons = net.groups.map(([name, colour], group) =>
    el("button", { "aria-pressed": "false", onclick: () => pick(group) }, swatch(colour), name),
  );
  litGroup.listen((lit) =>
    buttons.forEach((button, group) => button.setAttribute("aria-pressed", group === lit)),
  );
  const list = el(
    "div",
    { class: buttons.length > MOST_GROUPS ? "groups many" : "groups" },
    buttons,
  );
  if (buttons.length) find("#group-key").append(el("h4", {}, net.grouping), list);
}

function setUpInspector() {
  view.listen(drawOverview);
  for (const source of [view, selection]) source.listen(drawDetail);
  drawGroups();
  drawOverview();
}
