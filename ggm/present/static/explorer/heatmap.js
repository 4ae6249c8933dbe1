// Every pair at once: marginal correlations below the diagonal, and partial ones above it.
// A directed network has the edge from each row to each column.
//
// The part in view is a square of `size` cells, with its corner at `row` and `column`.

const heat = { canvas: find("#heatmap-canvas"), row: 0, column: 0, size: net.gridNodes.length };
const SMALLEST_LABELLED_CELL = 8;
const LARGEST_CELL = 46;

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.trim().slice(at, at + 2), 16));
const largestOf = (values = []) =>
  values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const heatLimit =
  Math.ceil(Math.max(largestOf(pairs.gridMarginal), largestOf(pairs.gridPartial), 1) / 100) * 100;

const heatLayer = (row, column) => (directed || row < column ? "partial" : "marginal");
const heatKey = (row, column) =>
  (directed || row !== column ? [row, column] : [row]).map(
    (place) => net.names[net.gridNodes[place]],
  );
const heatNames = (start) =>
  net.gridNodes.slice(start, start + heat.size).map((node) => net.names[node]);

// One pixel for each cell in view.
function cellImage(colours) {
  const { size } = heat;
  const parts = Object.fromEntries(Object.keys(colours).map((n) => [n, channels(colours[n])]));
  const image = new ImageData(size, size);
  for (let at = 0; at < size * size; at++) {
    const [row, column] = [heat.row + Math.floor(at / size), heat.column + (at % size)];
    const values = heatLayer(row, column) === "partial" ? pairs.gridPartial : pairs.gridMarginal;
    const [value, isPair] = [values[gridCell(row, column)], directed || row !== column];
    const key = unsigned.size ? heatKey(row, column) : null;
    const colour = parts[isPair ? toneOf(value, key) : "faint"];
    const share = isPair ? Math.abs(value) / heatLimit : 1;
    for (let part = 0; part < 3; part++) {
      image.data[4 * at + part] = parts.paper[part] + share * (colour[part] - parts.paper[part]);
    }
    image.data[4 * at + 3] = 255;
  }
  const canvas = el("canvas", { width: size, height: size });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// Where the cells go. Columns under long names are numbered, to leave the cells their room.
function heatGeometry(available) {
  const [context, { size }] = [heat.canvas.getContext("2d"), heat];
  context.font = `12px ${pageData.font}`;
  const names = [...new Set([...heatNames(heat.row), ...heatNames(heat.column)])];
  const widest = Math.max(...names.map((name) => context.measureText(named(name)).width));
  const side = Math.min(Math.max(640, 10 * size), size > 130 ? 780 : 1100);
  const cellBeside = (margin) =>
    Math.min(LARGEST_CELL, Math.min(available - margin - 2, side) / size);
  const numbered = widest > 150 && heat.row === heat.column;
  const wanted = widest + (numbered ? 36 : 10);
  const margin = Math.min(wanted, 0.55 * available);
  const labelled = cellBeside(margin) >= SMALLEST_LABELLED_CELL || size <= zoomedSize();
  const [left, top] = labelled ? [margin, numbered ? 28 : margin] : [1, 1];
  const cell = cellBeside(left);
  const [width, height] = [left, top].map((start) => Math.ceil(start + cell * size + 1));
  const font = Math.min((12 * margin) / wanted, cell + 1);
  return { labelled, numbered, left, top, cell, font, width, height };
}

function paintHeatLabels(pen, { numbered, left, top, cell, font }) {
  const look = (name) => {
    const isPicked = Boolean(selection.get()?.includes(name));
    const fill = pen.colours[isPicked ? "ink" : "muted"];
    return { "font-size": font, "font-weight": isPicked && "bold", fill };
  };
  const middle = (place) => (place + 0.5) * cell + net.style.baseline * font;
  heatNames(heat.row).forEach((name, place) => {
    const text = numbered ? `${named(name)}  ${place + 1}` : named(name);
    pen.draw(
      "text",
      { x: left - 6, y: top + middle(place), "text-anchor": "end", ...look(name) },
      text,
    );
  });
  heatNames(heat.column).forEach((name, place) => {
    const [x, y] = [left + middle(place), top - 6];
    const upright = { x, y, "text-anchor": "start", transform: `rotate(-90 ${x} ${y})` };
    pen.draw("text", { ...upright, ...look(name) }, numbered ? `${place + 1}` : named(name));
  });
}

function paintHeatmap(pen, geometry, cells) {
  const { labelled, left, top, cell } = geometry;
  const { paper, faint, ink } = pen.colours;
  // The part of a block of cells that is in view.
  const box = (row, column, down, across, look) => {
    const within = (start) => Math.max(0, Math.min(heat.size, start));
    const [y, bottom] = [row, row + down].map((place) => within(place - heat.row) * cell);
    const [x, right] = [column, column + across].map((place) => within(place - heat.column) * cell);
    const place = { x: left + x, y: top + y, width: right - x, height: bottom - y };
    if (place.width && place.height) pen.draw("rect", { ...place, ...look });
  };
  const [side, all] = [cell * heat.size, net.gridNodes.length];
  const sharp = { style: "image-rendering:pixelated" };
  pen.draw("image", { href: cells, x: left, y: top, width: side, height: side, ...sharp });
  if (labelled) {
    paintHeatLabels(pen, geometry);
    for (let at = 0; at < heat.size; at++) {
      box(0, heat.column + at, all, 1, stroked(paper, 1));
      box(heat.row + at, 0, 1, all, stroked(paper, 1));
    }
    for (const at of view.get().edges) {
      const ends = [pairs.first[at], pairs.second[at]].map((node) => gridPlace.get(node));
      if (!directed && heatLayer(...ends) !== view.get().layer) ends.reverse();
      const [y, x] = [ends[0] - heat.row, ends[1] - heat.column].map((end) => (end + 0.5) * cell);
      const dot = { cx: left + x, cy: top + y, r: Math.min(2, cell / 9), fill: ink, opacity: 0.7 };
      if ([x, y].every((place) => place > 0 && place < side)) pen.draw("circle", dot);
    }
  }
  for (const [, start, end] of net.gridRuns)
    box(start, start, end - start, end - start, stroked(faint, 1));
  const [picked, outlined] = [pickedNodes().map((node) => gridPlace.get(node)), stroked(ink, 1.5)];
  const [one, other] = picked;
  if (picked.length === 1) {
    box(one, 0, 1, all, outlined);
    box(0, one, all, 1, outlined);
  } else if (picked.length === 2) {
    if (!directed) box(other, one, 1, 1, outlined);
    box(one, other, 1, 1, outlined);
  }
}

function drawHeatmap() {
  const { canvas } = heat;
  const [context, colours] = [canvas.getContext("2d"), themeColours()];
  const { width, height } = (heat.geometry = heatGeometry(canvas.parentElement.clientWidth));
  const ratio = Math.max(2, devicePixelRatio);
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  canvas.style.width = `${width}px`;
  context.scale(ratio, ratio);
  paintHeatmap(canvasPen(context, colours), heat.geometry, (heat.cells ??= cellImage(colours)));
}

// The heatmap as a figure to keep, with its key.
function stillHeatmap() {
  const [geometry, marks] = [heatGeometry(1100), svgEl("g")];
  const [pen, y] = [svgPen(marks), geometry.height + 8];
  paintHeatmap(pen, geometry, cellImage(pen.colours));
  const limit = decimal(heatLimit / 1000, 1);
  const keys = [
    ...(net.signed
      ? [
          ["negative", `−${limit}`],
          ["positive", limit],
        ]
      : []),
    ...(unsigned.size ? [["ring", `${limit}, no sign`]] : []),
  ];
  keys.forEach(([tone, text], at) => {
    pen.draw("rect", { x: 4 + 60 * at, y, width: 12, height: 12, fill: pen.colours[tone] });
    pen.draw(
      "text",
      { x: 20 + 60 * at, y: y + 10, "font-size": 11, fill: pen.colours.muted },
      text,
    );
  });
  const text = compact([
    directed
      ? "Each cell runs from its row to its column."
      : "Marginal correlations are below the diagonal, and partial ones above.",
    heat.size < nodeCount && `${whole(heat.size)} of ${whole(nodeCount)} variables each way.`,
    geometry.labelled && `Dots mark edges. ${viewText()}`,
    highlightText(),
  ]);
  return sheet(geometry.width, y + 16, text.join(" "), marks);
}

const zoomedSize = () =>
  Math.min(heat.canvas.parentElement.clientWidth < 500 ? 20 : 40, net.gridNodes.length);

function showHeat(row, column, size, zoomed = false) {
  const within = (start) => Math.max(0, Math.min(net.gridNodes.length - size, start));
  Object.assign(heat, { row: within(row), column: within(column), size, cells: null });
  find("#heatmap-out").hidden = !zoomed;
  drawHeatmap();
}

function zoomHeat(row, column) {
  const size = zoomedSize();
  showHeat(row - Math.floor(size / 2), column - Math.floor(size / 2), size, true);
}

function heatCellUnder(event) {
  const { left, top, cell } = heat.geometry;
  const [row, column] = [event.offsetY - top, event.offsetX - left].map((at) =>
    Math.floor(at / cell),
  );
  if (Math.max(row, column) < 0 || Math.max(row, column) >= heat.size) return null;
  // A label stands for its variable's cell on the diagonal.
  const places = [heat.row + row, heat.column + column];
  return [places[row < 0 ? 1 : 0], places[column < 0 ? 0 : 1]];
}

function stepHeatCell(down, across) {
  const [row = heat.row, column = row] = pickedNodes().map((node) => gridPlace.get(node));
  const within = (place, start) => Math.max(start, Math.min(start + heat.size - 1, place));
  selection.set(heatKey(within(row + down, heat.row), within(column + across, heat.column)));
}

function setUpHeatmap() {
  const [{ canvas }, part] = [heat, find("#heatmap-part")];
  canvas.addEventListener("click", (event) => {
    const cell = heatCellUnder(event);
    if (cell && heat.geometry.labelled) toggleSelection(heatKey(...cell));
    else if (cell) zoomHeat(...cell);
  });
  followPointer(canvas, (event) => {
    const cell = heatCellUnder(event);
    return cell && describeKey(heatKey(...cell), heatLayer(...cell));
  });
  onKeys(canvas, {
    ArrowUp: () => stepHeatCell(-1, 0),
    ArrowDown: () => stepHeatCell(1, 0),
    ArrowLeft: () => stepHeatCell(0, -1),
    ArrowRight: () => stepHeatCell(0, 1),
  });
  find("#heat-low").textContent = decimal(net.signed ? -heatLimit / 1000 : 0, 1);
  find("#heat-high").textContent = decimal(heatLimit / 1000, 1);
  const showPart = () => {
    const [start, end] = part.value.split(",").map(Number);
    showHeat(start, start, end - start);
  };
  part.addEventListener("change", showPart);
  find("#heatmap-out").addEventListener("click", showPart);
  find("#heatmap-svg").addEventListener("click", () => downloadSvg("heatmap", stillHeatmap()));
  find("#heatmap-png").addEventListener("click", () => downloadPng("heatmap", stillHeatmap()));
  theme.listen(() => (heat.cells = null));
  for (const source of [selection, theme]) source.listen(drawHeatmap);
  view.listen(() => heat.geometry.labelled && drawHeatmap());
  addEventListener("resize", drawHeatmap);
  drawHeatmap();
}
