// The panel beside the network: the legend, and all that is known of the picked node or pair.

const MOST_NEIGHBOURS = 60;

const swatch = (colour) => el("i", { class: "swatch", style: `background:${colour}` });
const nameButton = (name) =>
  el("button", { class: "link", onclick: () => selection.set([name]) }, named(name));
const small = (...parts) => el("p", { class: "small" }, parts);
const fact = (term, value) => [el("dt", {}, term), el("dd", {}, value)];

function rowFacts({ columns, keys }, row) {
  const shown = columns.filter(({ name }) => !keys.includes(name) && !isMissing(row[name]));
  const facts = shown.map(({ name, title, format }) => fact(title, formatted(row[name], format)));
  return el("dl", {}, facts);
}

// Rows of [text, value, key] with bars that grow from a shared zero.
function barList(rows) {
  const values = rows.map(([, value]) => value);
  const low = Math.min(0, ...values);
  const span = Math.max(0, ...values, low + 0.1) - low;
  const item = ([text, value, key]) => {
    const place = `left:${(100 * (Math.min(value, 0) - low)) / span}%;width:${(100 * Math.abs(value)) / span}%`;
    const bar = el("i", { class: toneOf(value, key), style: place });
    const parts = Object.entries({ name: text, track: bar, value: decimal(value) });
    const spans = parts.map(([kind, part]) => el("span", { class: kind }, part));
    const onclick = key && (() => selection.set(key));
    return el("li", {}, el(key ? "button" : "div", { onclick }, spans));
  };
  return el("ul", { class: "bars" }, rows.map(item));
}

const edgeRow = (at) => [keyText(keyAt(at)), view.get().values[at], keyAt(at)];

function neighbourList(node) {
  const { edges, values, count } = view.get();
  const own = edges.filter((at) => touches(at, node));
  const neighbour = (at) => {
    const other = net.names[otherEnd(at, node)];
    return directed ? edgeRow(at) : [named(other), values[at], [net.names[node], other]];
  };
  const title = `${counted(own.length, directed ? "edge" : "neighbour")} of ${net.names[node]}`;
  return [
    el("h4", {}, `${title} in this view`),
    barList(own.slice(0, MOST_NEIGHBOURS).map(neighbour)),
    count > edges.length && small(`This file lists only ${whole(edges.length)} of the edges.`),
    own.length > MOST_NEIGHBOURS && small("The edge table lists the rest."),
  ];
}

function nodeDetail(node) {
  const name = net.names[node];
  const table = pageData.tables[`${view.get().layer}-nodes`] ?? pageData.tables.nodes;
  const row = table && tableRows(table).find(({ variable }) => variable === name);
  const onchange = ({ target }) => {
    const other = nodeCalled(target.value);
    const found = other !== undefined && (directed || other !== node);
    target.setAttribute("aria-invalid", !found);
    if (found) selection.set([name, net.names[other]]);
  };
  const prompts = { placeholder: "Pair it with…", "aria-label": `Pair ${name} with` };
  const list = el("div", {}, neighbourList(node));
  return [
    el("h3", {}, swatch(net.vis.nodes[node].color), named(name)),
    el("div", { class: "of-node" }, row && rowFacts(table, row), list),
    el("input", { list: "variables", ...prompts, onchange }),
  ];
}

const STATUS_MEANINGS = {
  present: "The test tells it from zero.",
  absent: `It is shown to be within ±${net.run.negligible}.`,
  undecided: "The data can neither tell it from zero nor show it to be small.",
  selected: "The estimator kept it. It was not tested.",
  "not selected": "It was left out, which does not show that it is zero.",
};

const UNCORRECTED =
  "The status is corrected for the number of pairs. The interval is not, so it can look more decided.";

function pairFacts(record) {
  const interval = (low, high) => `${decimal(low)} to ${decimal(high)}`;
  const coverage = `${percentText(1 - net.run.level)} interval`;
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
    return small(advice, el("code", {}, "ggm pair"), ".");
  }
  const rows = steps.map(([control, value]) => [`+ ${named(control)}`, value]);
  const { marginal, partial_correlation: partial } = record;
  return [
    el("h4", {}, "Control path"),
    sentences[record.at] && el("p", { class: "sentence" }, sentences[record.at]),
    barList([["No controls", marginal], ...rows, ["All controls", partial]]),
    small("Controls are added one at a time, the one that moves the correlation most first."),
  ];
}

const MOST_CARRIERS = 8;

// In a network of groups: the loadings of a pair, and the edges between its groups' variables.
function carriers(key) {
  const rowsOf = (name) =>
    tableRows(pageData.tables[name]).filter((row) => sameKey([row.source, row.target], key));
  const list = (title, rows) =>
    rows.length > 0 && [
      el("h4", {}, title),
      barList(rows.slice(0, MOST_CARRIERS)),
      rows.length > MOST_CARRIERS && small(`The table below has all ${whole(rows.length)}.`),
    ];
  const loadings = (group) =>
    rowsOf("loadings")
      .filter((row) => row.group === group)
      .map((row) => [named(row.variable), row.loading]);
  const edges = rowsOf("item-edges").map((row) => [
    keyText([row.source_variable, row.target_variable]),
    row.partial_correlation,
  ]);
  return [
    ...key.map((group) => list(`Loadings in ${group}`, loadings(group))),
    list("Edges between their variables", edges),
  ];
}

// Among several networks: the pair's rows in their tables, in either direction.
function tabledDetail(key) {
  const inView = ([, layer]) => layer === view.get().layer;
  const tables = Object.entries(net.pairTables).sort((one, other) => inView(other) - inView(one));
  const entries = tables.flatMap(([name, of]) => {
    const [table, layer] = [pageData.tables[name], net.layers[of]];
    const entry = (row) => {
      const arrow = layer?.directed && `: ${named(row.source)} → ${named(row.target)}`;
      const heading = layer && el("h4", {}, layer.name, arrow);
      return el("div", { class: "tabled" }, heading, rowFacts(table, row));
    };
    const isPair = (row) => sameKey([row.source, row.target], key, false);
    const leads = (row) => row.source === key[0];
    const rows = tableRows(table).filter(isPair);
    return rows.sort((one, other) => leads(other) - leads(one)).map(entry);
  });
  return entries.length
    ? [...entries, small("Only the corrected p allows for the number of pairs. The limits do not.")]
    : el("p", {}, "This pair is not among the clearest, so this file does not hold it.");
}

function pairDetail(one, other) {
  const key = [net.names[one], net.names[other]];
  const title = el("h3", {}, nameButton(key[0]), joint(), nameButton(key[1]));
  if (net.pairTables) return [title, tabledDetail(key)];
  const record = pairRecord(one, other);
  const lacking = "This pair is not among the strongest, so this file does not hold it.";
  if (!record) return [title, el("p", {}, lacking)];
  const figure = (term, value) =>
    el("div", {}, el("strong", { class: toneOf(value, key) }, decimal(value)), term);
  const { edges, asRun } = view.get();
  const inView = edges.includes(record.at);
  const inRun = Boolean(pairs.kept[record.at]);
  const hidden = record.status === "present" && !inRun && net.run.minimum;
  const corrected = net.run.tested && net.run.correction !== "none";
  const falseShare = net.falseShares[candidatesOf("partial").indexOf(record.at)];
  const both = [figure("partial", record.partial_correlation), figure("marginal", record.marginal)];
  return [
    title,
    el("div", { class: "figures" }, both),
    el("p", { class: "status" }, el("b", {}, record.status), ` ${STATUS_MEANINGS[record.status]}`),
    corrected && record.status === "undecided" && small(UNCORRECTED),
    falseShare !== undefined &&
      small(
        "It is a candidate, not an edge. With it and the candidates above it, expect ",
        `${FORMATS.percent(falseShare)} of all edges to be false.`,
      ),
    hidden && small(`It is below the minimum size of ${net.run.minimum}.`),
    !asRun &&
      inView !== inRun &&
      small(`That is as run. This view ${inView ? "shows" : "hides"} it.`),
    pairFacts(record),
    pageData.tables["item-edges"] && carriers(key),
    pairs.pathControls && hasSign(key) && pathDetail(record),
  ];
}

function drawDetail() {
  const [detail, picked] = [find("#detail"), pickedNodes()];
  const hadFocus = detail.contains(document.activeElement);
  const onclick = () => selection.set(null);
  const close = el("button", { class: "close", "aria-label": "Close", onclick }, "×");
  const parts = picked.length ? (picked.length === 1 ? nodeDetail : pairDetail)(...picked) : [];
  const from = picked.length === 2 && pickedFirst.get() !== null && nodeOf.get(pickedFirst.get());
  const others = from !== false && el("div", { class: "others" }, neighbourList(from));
  detail.replaceChildren(close, ...compact([parts, others]));
  detail.hidden = !picked.length;
  if (hadFocus) (picked.length ? detail : stage).focus({ preventScroll: true });
}

function drawOverview() {
  const { layer, edges } = view.get();
  for (const key of findAll(".line-key")) key.hidden = key.dataset.layer !== layer;
  const links = edges.filter((at) => pairs.first[at] !== pairs.second[at]).slice(0, 6);
  const title = `Strongest ${net.layers[layer].noun}s${directed ? ", loops aside" : ""}`;
  const parts = [el("h4", {}, title), barList(links.map(edgeRow))];
  find("#strongest").replaceChildren(...(links.length ? parts : []));
}

function setUpInspector() {
  view.listen(drawOverview);
  for (const source of [view, selection]) source.listen(drawDetail);
  findAll("#group-key button").forEach((button, group) => {
    litGroup.listen((lit) => button.setAttribute("aria-pressed", group === lit));
    button.addEventListener("click", () => {
      litGroup.set(litGroup.get() === group ? null : group);
      selection.set(null);
    });
  });
  drawOverview();
}
