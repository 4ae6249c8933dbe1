// The toolbar, the live count and the edge table.

const slider = find("#minimum");

function countText({ count, exact, measure }) {
  const noun = measure === "partial" ? "edge" : "correlation";
  return `${exact ? "" : "At least "}${counted(count, noun)}`;
}

function remarkText({ count, edges, measure }) {
  const drawn = Math.min(edges.length, net.mostDrawn);
  if (count > drawn)
    return `Only the strongest ${whole(drawn)} are drawn. Pick a node to see its own.`;
  if (measure === "marginal")
    return "Marginal correlations control for nothing, and are not tested here.";
  return net.run.tested ? "" : "Selected by the estimator, not tested.";
}

function showView(current) {
  const { measure, level, correction, minimum, asRun } = current;
  find(`#measure [value=${measure}]`).checked = true;
  for (const [name, value] of net.run.tested ? Object.entries({ level, correction }) : []) {
    Object.assign(find(`#${name}`), { value, disabled: measure === "marginal" });
  }
  const largest = Math.abs(current.values[strongestFirst[measure][0]]);
  slider.max = Math.max(Math.floor(100 * largest + 1) / 100, minimum);
  slider.value = minimum;
  find("#minimum-value").textContent = minimum.toFixed(2);
  find("#count").textContent = countText(current);
  find("#remark").textContent = remarkText(current);
  find("#as-run").hidden = !asRun;
  find("#changed").hidden = asRun;
}

function search({ value }) {
  const wanted = value.trim().toLowerCase();
  const texts = net.names.map((name, node) =>
    `${name}\n${net.vis.nodes[node].label}`.toLowerCase(),
  );
  const matches = [
    nodeOf.get(value) ?? -1,
    texts.findIndex((text) => text.startsWith(`${wanted}\n`)),
    texts.findIndex((text) => text.includes(wanted)),
  ];
  const node = wanted ? matches.find((match) => match >= 0) : undefined;
  find("#search").setAttribute("aria-invalid", Boolean(wanted) && node === undefined);
  selection.set(node === undefined ? null : [net.names[node]]);
  if (node === undefined) fitAll();
  else focusOnPicked();
}

function setUpControls() {
  const on = (selector, type, action) =>
    find(selector)?.addEventListener(type, ({ target }) => action(target));
  find("#level")?.append(...net.run.levels.map((level) => el("option", { value: level }, level)));
  on("#measure", "change", ({ value }) => changeView({ measure: value }));
  on("#level", "change", ({ value }) => changeView({ level: Number(value) }));
  on("#correction", "change", ({ value }) => changeView({ correction: value }));
  on("#minimum", "input", ({ value }) => changeView({ minimum: Number(value) }));
  on("#reset", "click", () => {
    changeView(AS_RUN);
    slider.focus();
  });
  on("#search", "change", search);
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

function setUpEdgeTable() {
  const { columns, ...rest } = net.edgeTable;
  const filled = columns.filter(({ name }) => listedRecord(0)[name] !== undefined);
  const table = new DataTable(find("#edge-table"), { ...rest, columns: filled });
  const [scope, only] = [find("#edge-scope"), find("#edge-only")];
  table.filter.after(scope, only);
  const update = () => {
    const picked = pickedNodes();
    const { edges, measure } = view.get();
    const chosen = scope.value === "all" ? strongestFirst[measure] : edges;
    only.hidden = picked.length !== 1;
    only.textContent = only.hidden ? "" : `Only ${net.names[picked[0]]} ×`;
    const rows = only.hidden ? chosen : chosen.filter((at) => touches(at, picked[0]));
    table.setRows(rows.map(listedRecord));
  };
  scope.addEventListener("change", update);
  only.addEventListener("click", () => selection.set(null));
  view.listen(update);
  selection.listen((picked) => (picked?.length === 1 || !only.hidden) && update());
  if (listed.length < net.run.pairs)
    scope.options[1].textContent = `${whole(listed.length)} leading pairs`;
  update();
}

setUpControls();
setUpInspector();
setUpEdgeTable();
setUpHeatmap();
setUpGraph();
graph.redraw();

// For scripts and tests that drive the page.
window.explorer = {
  graph,
  edges: () => view.get().edges.map(keyAt),
  nodeOnScreen: (name) => [frameX, frameY].map((place) => place(screen.frame, nodeOf.get(name))),
  cellOnScreen: (row, column) => {
    const { left, top, cell } = heat.geometry;
    const offset = (name) => (gridPlace.get(nodeOf.get(name)) - heat.start + 0.5) * cell;
    return [left + offset(column), top + offset(row)];
  },
};
