// The network's numbers, and which of its pairs the controls bring into view.

const net = pageData.explorer;
const nodeCount = net.names.length;
const nodeOf = new Map(net.names.map((name, node) => [name, node]));
const gridPlace = new Map(net.gridNodes.map((node, place) => [node, place]));

async function unpack() {
  const types = { uint8: Uint8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array };
  const buffer = await inflated.arrays;
  const arrays = {};
  let start = 0;
  for (const [name, type, length] of net.index) {
    arrays[name] = new types[type](buffer.slice(start, (start += length)));
  }
  return arrays;
}

const pairs = await unpack();
const sentences = new TextDecoder().decode(pairs.sentences).split("\0");
const listed = Array.from(pairs.first.keys());
const pairCode = (one, other) =>
  directed || one < other ? one * nodeCount + other : other * nodeCount + one;
const listedAt = new Map(listed.map((at) => [pairs.first[at] * nodeCount + pairs.second[at], at]));
const bySize = (values) => [...listed].sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
const strongestFirst = Object.fromEntries(
  Object.keys(net.layers).map((name) => [name, bySize(pairs[name])]),
);
const keyAt = (at) => [net.names[pairs.first[at]], net.names[pairs.second[at]]];
const touches = (at, node) => pairs.first[at] === node || pairs.second[at] === node;
const otherEnd = (at, node) => pairs.first[at] + pairs.second[at] - node;
const candidatesOf = (layer) =>
  net.layers[layer].candidates.map((ends) => listedAt.get(pairCode(...ends)));

// The node with that name or label, or else the first that has it as a part of either.
function nodeCalled(text) {
  const wanted = text.trim().toLowerCase();
  const is = (name) => [name, labels.get(name)].some((known) => known?.toLowerCase() === wanted);
  const has = (name) => named(name).toLowerCase().includes(wanted);
  return wanted
    ? nodeOf.get(nodeOf.has(text) ? text : (net.names.find(is) ?? net.names.find(has)))
    : undefined;
}

const pickedNodes = () => (selection.get() ?? []).map((name) => nodeOf.get(name));

const AS_RUN = {
  layer: Object.keys(net.layers)[0],
  level: net.run.level,
  correction: net.run.correction,
  minimum: net.run.minimum,
};

const isTested = (layer) => net.run.tested && layer === "partial";

function passes({ layer, level, correction }) {
  if (layer === "marginal") return () => true;
  if (!net.run.tested) return (at) => pairs[layer][at] !== 0;
  const adjusted = pairs[`adjusted_${correction}`];
  return (at) => adjusted[at] <= level;
}

// How many of all pairs pass before any minimum size.
function passingInAll({ layer, level, correction }) {
  if (!isTested(layer)) return net.layers[layer].count;
  return net.run.found[correction][net.run.levels.indexOf(level)];
}

// `edges` are listed pairs, strongest first. `count` is of all pairs, or a lower bound on it.
function makeView(settings) {
  const values = pairs[settings.layer];
  const unchanged = ["level", "correction", "minimum"].every((n) => settings[n] === AS_RUN[n]);
  const asRun = unchanged && settings.layer !== "marginal";
  const passing = strongestFirst[settings.layer].filter(passes(settings));
  const edges = passing.filter((at) =>
    asRun && pairs.kept ? pairs.kept[at] : Math.abs(values[at]) >= settings.minimum,
  );
  const inAll = passingInAll(settings);
  const known = asRun && pairs.kept ? net.run.edges : settings.minimum ? undefined : inAll;
  const exact =
    known !== undefined ||
    listed.length === net.run.pairs ||
    passing.length === inAll ||
    coversLargest(settings, edges.length);
  return { ...settings, values, asRun, edges, exact, count: known ?? edges.length };
}

// The list holds the largest marginals and the largest edges of the run, whatever else it lacks.
function coversLargest({ layer, level, correction, minimum }, count) {
  if (count >= net.mostDrawn) return false;
  const sameTest = level === AS_RUN.level && correction === AS_RUN.correction;
  return layer === "marginal" || (sameTest && minimum >= AS_RUN.minimum);
}

const view = signal();
view.listen(({ layer }) => (directed = net.layers[layer].directed));
view.set(makeView(AS_RUN));

function candidatesInView() {
  const { layer, edges } = view.get();
  return candidatesOf(layer).filter((at) => !edges.includes(at));
}

// What chose the lines in view, for a file that leaves this page.
function viewText() {
  const { layer, level, correction, minimum, asRun } = view.get();
  const rate = () => net.errorRates[correction].replace("{level}", percentText(level));
  const parts = [
    isTested(layer) ? `Edges: ${rate()}.` : net.layers[layer].remark,
    minimum > 0 && `Minimum size ${minimum}.`,
    !asRun && "Not the analysis as run.",
  ];
  return compact(parts).join(" ");
}

function changeView(changes) {
  const { layer, level, correction, minimum } = view.get();
  view.set(makeView({ layer, level, correction, minimum, ...changes }));
}

const statusWord = (code, kept) => {
  if (net.run.tested) return net.statuses[code];
  return kept ? "selected" : "not selected";
};

function listedRecord(at) {
  const [source, target] = keyAt(at);
  return {
    source,
    target,
    partial_correlation: pairs.partial[at],
    ci_low: pairs.ci_low?.[at],
    ci_high: pairs.ci_high?.[at],
    marginal: pairs.marginal[at],
    regularised: pairs.regularised?.[at],
    p_value: pairs.p_value?.[at],
    p_adjusted: pairs[`adjusted_${view.get().correction}`]?.[at],
    inclusion: pairs.bootstrap_inclusion?.[at],
    status: statusWord(pairs.status?.[at], pairs.kept[at]),
    at,
  };
}

function gridCell(row, column) {
  if (directed) return row * net.gridNodes.length + column;
  return row >= column ? (row * (row - 1)) / 2 + column : gridCell(column, row);
}

// All that the file holds on a pair, or null for one that is neither listed nor in the heatmap.
function pairRecord(one, other) {
  const at = listedAt.get(pairCode(one, other));
  if (at !== undefined) return listedRecord(at);
  if (!gridPlace.has(one) || !gridPlace.has(other)) return null;
  const cell = gridCell(gridPlace.get(one), gridPlace.get(other));
  const partial = pairs.gridPartial[cell];
  return {
    partial_correlation: partial / 1000,
    ci_low: (partial + pairs.gridLow?.[cell]) / 1000,
    ci_high: (partial + pairs.gridHigh?.[cell]) / 1000,
    marginal: pairs.gridMarginal[cell] / 1000,
    status: statusWord(pairs.gridStatus?.[cell], pairs.gridKept[cell]),
  };
}

function controlPath(at) {
  const [count, length] = net.pathShape;
  if (!(at < count)) return null;
  const steps = Array.from({ length }, (_, step) => at * length + step);
  return steps
    .filter((step) => pairs.pathControls[step] >= 0)
    .map((step) => [net.names[pairs.pathControls[step]], pairs.pathValues[step] / 1000]);
}
