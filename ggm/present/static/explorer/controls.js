// The toolbar, the live count and the edge table.

const slider = find("#minimum");

function countText({ count, exact, layer }) {
  return `${exact ? "" : "At least "}${counted(count, net.layers[layer].noun)}`;
}

function remarkText({ layer }) {
  if (cutText()) return `${cutText()} Pick a node to see its own.`;
  return isTested(layer) ? "" : net.layers[layer].remark;
}

function showView(current) {
  const { layer, level, correction, minimum, asRun } = current;
  find(`#layer [value=${layer}]`).checked = true;
  for (const [name, value] of net.run.tested ? Object.entries({ level, correction }) : []) {
    Object.assign(find(`#${name}`), { value, disabled: layer === "marginal" });
  }
  const largest = Math.abs(current.values[strongestFirst[layer][0]] ?? 0);
  slider.max = Math.max(Math.floor(100 * largest + 1) / 100, minimum);
  slider.value = minimum;
  find("#minimum-value").textContent = minimum.toFixed(2);
  find("#count").textContent = countText(current);
  find("#remark").textContent = remarkText(current);
  find("#as-run").hidden = !asRun;
  find("#changed").hidden = asRun;
}

function search({ value }) {
  const node = nodeCalled(value);
  const missed = Boolean(value.trim()) && node === undefined;
  find("#search").setAttribute("aria-invalid", missed);
  find("#remark").textContent = missed ? `No variable matches "${value}".` : remarkText(view.get());
  selection.set(node === undefined ? null : [net.names[node]]);
  if (node === undefined) return fitAll();
  focusOnPicked();
  keepAboveSheet();
}

function setUpControls() {
  const on = (selector, type, action) =>
    find(selector)?.addEventListener(type, ({ target }) => action(target));
  find("#level")?.append(...net.run.levels.map((level) => el("option", { value: level }, level)));
  on("#layer", "change", ({ value }) => changeView({ layer: value }));
  on("#level", "change", ({ value }) => changeView({ level: Number(value) }));
  on("#correction", "change", ({ value }) => changeView({ correction: value }));
  on("#minimum", "input", ({ value }) => changeView({ minimum: Number(value) }));
  on("#reset", "click", () => {
    changeView({ ...AS_RUN, ...(net.pairTables && { layer: view.get().layer }) });
    slider.focus();
  });
  on("#search", "change", search);
  // The same name a second time is no change.
  find("#search").addEventListener(
    "keydown",
    ({ key, target }) => key === "Enter" && search(target),
  );
  on("#layout", "change", ({ value }) => chooseLayout(value));
  on("#zoom-in", "click", () => zoomBy(1.5));
  on("#zoom-out", "click", () => zoomBy(1 / 1.5));
  on("#fit", "click", fitAll);
  on("#save-svg", "click", () => downloadSvg("network", stillFigure()));
  on("#save-png", "click", () => downloadPng("network", stillFigure()));
  on("#save-positions", "click", savePositions);
  view.listen(showView);
  showView(view.get());
}

// A choice among the networks of the toolbar follows it, and leads it.
function linkChoices() {
  for (const [layer, { name }] of Object.entries(net.layers)) {
    const isNamed = (input) => input.labels[0]?.textContent === name;
    const inputs = findAll(".choice input").filter(isNamed);
    const isInView = () => view.get().layer === layer;
    const follow = () => isInView() && inputs.forEach((input) => input.click());
    for (const input of inputs) {
      input.addEventListener("change", () => isInView() || changeView({ layer }));
    }
    view.listen(follow);
    follow();
  }
  // The same pair reads otherwise among arrows than among lines.
  find("main").addEventListener("change", ({ target }) => {
    if (target.type === "radio") selection.set(selection.get());
  });
}

function setUpEdgeTable() {
  const { columns, ...rest } = net.edgeTable;
  const filled = columns.filter(({ name }) => listedRecord(0)[name] !== undefined);
  const table = new DataTable(find("#edge-table"), { ...rest, columns: filled });
  const [scope, only] = [find("#edge-scope"), find("#edge-only")];
  table.filter.after(scope, only);
  const update = () => {
    const name = pickedFirst.get();
    const { edges, layer } = view.get();
    const chosen = scope.value === "all" ? strongestFirst[layer] : edges;
    only.hidden = name === null;
    only.textContent = only.hidden ? "" : `Only ${named(name)} ×`;
    const rows = only.hidden ? chosen : chosen.filter((at) => touches(at, nodeOf.get(name)));
    const isCut = scope.value !== "all" && view.get().count > edges.length;
    table.scope = compact([
      scope.value === "all" ? `${scope.options[1].textContent}, edges or not.` : "Edges in view.",
      viewText(),
      isCut && `Only the strongest ${whole(edges.length)}.`,
      !only.hidden && `Only those of ${named(name)}.`,
    ]).join(" ");
    table.setRows(rows.map(listedRecord));
  };
  scope.addEventListener("change", update);
  only.addEventListener("click", () => selection.set(null));
  view.listen(update);
  pickedFirst.listen(update);
  if (listed.length < net.run.pairs)
    scope.options[1].textContent = `${whole(listed.length)} leading pairs`;
  update();
}

setUpControls();
setUpInspector();
if (net.pairTables) linkChoices();
else {
  setUpEdgeTable();
  setUpHeatmap();
}
setUpGraph();
graph.redraw();

// For scripts and tests that drive the page.
window.explorer = {
  graph,
  edges: () => view.get().edges.map(keyAt),
  nodeOnScreen: (name) => [frameX, frameY].map((place) => place(screen.frame, nodeOf.get(name))),
  cellOnScreen: (row, column) => {
    const { left, top, cell } = heat.geometry;
    const offset = (name, start) => (gridPlace.get(nodeOf.get(name)) - start + 0.5) * cell;
    return [left + offset(column, heat.column), top + offset(row, heat.row)];
  },
};
