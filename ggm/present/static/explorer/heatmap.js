// Every pair at once: marginal correlations below the diagonal, and partial ones above it.
// A directed network has the edge from each row to each column.

const heat = { canvas: find("#heatmap-canvas"), start: 0, end: net.gridNodes.length, cells: null };
const SMALLEST_LABELLED_CELL = 8;
const LARGEST_CELL = 46;

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.trim().slice(at, at + 2), 16));
const largestOf = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const heatLimit =
  Math.ceil(Math.max(largestOf(pairs.gridMarginal), largestOf(pairs.gridPartial), 1) / 100) * 100;

const heatMeasure = (row, column) => (directed || row < column ? "partial" : "marginal");

// One pixel for each cell.
function cellImage(colours) {
  const size = net.gridNodes.length;
  const parts = Object.fromEntries(Object.keys(colours).map((n) => [n, channels(colours[n])]));
  const image = new ImageData(size, size);
  for (let at = 0; at < size * size; at++) {
    const [row, column] = [Math.floor(at / size), at % size];
    const values = heatMeasure(row, column) === "partial" ? pairs.gridPartial : pairs.gridMarginal;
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
function heatGeometry(context) {
  const names = net.gridNodes.slice(heat.start, heat.end).map((node) => net.names[node]);
  const available = heat.canvas.parentElement.clientWidth;
  context.font = `12px ${net.style.font}`;
  const widest = Math.max(...names.map((name) => context.measureText(name).width));
  const side = Math.min(Math.max(640, 10 * names.length), names.length > 130 ? 780 : 1100);
  const cellBeside = (margin) =>
    Math.min(LARGEST_CELL, Math.min(available - margin - 2, side) / names.length);
  const numbered = widest > 150;
  const margin = Math.min(widest + (numbered ? 36 : 10), 0.55 * available);
  const [size, cell] = [names.length, cellBeside(margin)];
  if (cell < SMALLEST_LABELLED_CELL)
    return { names: [], left: 1, top: 1, cell: cellBeside(1), size };
  return { names, numbered, left: margin, top: numbered ? 28 : margin, cell, size };
}

function paintHeatLabels(context, { names, numbered, left, top, cell }, colours) {
  const picked = selection.get() ?? [];
  names.forEach((name, place) => {
    const middle = (place + 0.5) * cell;
    const isPicked = picked.includes(name);
    context.font = `${isPicked ? "bold " : ""}${Math.min(12, cell + 1)}px ${net.style.font}`;
    context.fillStyle = isPicked ? colours.ink : colours.muted;
    Object.assign(context, { textAlign: "right", textBaseline: "middle" });
    context.fillText(numbered ? `${name}  ${place + 1}` : name, left - 6, top + middle, left - 6);
    context.save();
    context.translate(left + middle, top - 6);
    context.rotate(-Math.PI / 2);
    context.textAlign = "left";
    context.fillText(numbered ? place + 1 : name, 0, 0, top - 6);
    context.restore();
  });
}

function paintHeatMarks(context, { cell, size }, colours) {
  const place = (node) => gridPlace.get(node) - heat.start;
  const isShown = (at) => at >= 0 && at < size;
  const box = (column, row, across, down) =>
    context.strokeRect(column * cell, row * cell, across * cell, down * cell);
  if (cell >= SMALLEST_LABELLED_CELL) {
    Object.assign(context, { strokeStyle: colours.paper, lineWidth: 1 });
    for (let at = 0; at < size; at++) {
      box(at, 0, 1, size);
      box(0, at, size, 1);
    }
    const pen = canvasPen(context, colours);
    for (const at of view.get().edges) {
      const ends = [place(pairs.first[at]), place(pairs.second[at])];
      if (!directed && heatMeasure(...ends) !== view.get().measure) ends.reverse();
      const [cy, cx] = ends.map((end) => (end + 0.5) * cell);
      const dot = { cx, cy, r: Math.min(2, cell / 9), fill: colours.ink, opacity: 0.7 };
      if (ends.every(isShown)) pen.draw("circle", dot);
    }
  }
  Object.assign(context, { globalAlpha: 1, strokeStyle: colours.faint, lineWidth: 1 });
  for (const [, start, end] of net.gridRuns) {
    if (isShown(start - heat.start))
      box(start - heat.start, start - heat.start, end - start, end - start);
  }
  Object.assign(context, { strokeStyle: colours.ink, lineWidth: 1.5 });
  const picked = pickedNodes().map(place);
  if (!picked.every(isShown)) return;
  const [one, other] = picked;
  if (picked.length === 1) {
    box(0, one, size, 1);
    box(one, 0, 1, size);
  } else if (picked.length === 2) {
    if (!directed) box(one, other, 1, 1);
    box(other, one, 1, 1);
  }
}

function drawHeatmap() {
  const { canvas } = heat;
  const [context, colours] = [canvas.getContext("2d"), themeColours()];
  const geometry = (heat.geometry = heatGeometry(context));
  const { left, top, cell, size } = geometry;
  const [width, height] = [left, top].map((margin) => Math.ceil(margin + cell * size + 1));
  const ratio = Math.max(2, devicePixelRatio);
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  canvas.style.width = `${width}px`;
  context.scale(ratio, ratio);
  paintHeatLabels(context, geometry, colours);
  context.translate(left, top);
  context.imageSmoothingEnabled = false;
  heat.cells ??= cellImage(colours);
  context.drawImage(heat.cells, heat.start, heat.start, size, size, 0, 0, cell * size, cell * size);
  paintHeatMarks(context, geometry, colours);
}

const heatKey = (row, column) =>
  (directed || row !== column ? [row, column] : [row]).map((place) => net.names[net.gridNodes[place]]);

function heatCellUnder(event) {
  const { left, top, cell, size } = heat.geometry;
  const places = [event.offsetY - top, event.offsetX - left].map((offset) =>
    Math.floor(offset / cell),
  );
  const last = Math.max(...places);
  if (last < 0 || last >= size) return null;
  // A label stands for its variable's cell on the diagonal.
  return places.map((place) => heat.start + (place < 0 ? last : place));
}

function stepHeatCell(down, across) {
  const [row = heat.start, column = row] = pickedNodes().map((node) => gridPlace.get(node));
  const within = (place) => Math.max(heat.start, Math.min(heat.end - 1, place));
  selection.set(heatKey(within(row + down), within(column + across)));
}

function setUpHeatmap() {
  const { canvas } = heat;
  canvas.addEventListener("click", (event) => {
    const cell = heatCellUnder(event);
    if (cell) toggleSelection(heatKey(...cell));
  });
  followPointer(canvas, (event) => {
    const cell = heatCellUnder(event);
    return cell && describeKey(heatKey(...cell), heatMeasure(...cell));
  });
  onKeys(canvas, {
    ArrowUp: () => stepHeatCell(-1, 0),
    ArrowDown: () => stepHeatCell(1, 0),
    ArrowLeft: () => stepHeatCell(0, -1),
    ArrowRight: () => stepHeatCell(0, 1),
  });
  find("#heat-low").textContent = decimal(net.signed ? -heatLimit / 1000 : 0, 1);
  find("#heat-high").textContent = decimal(heatLimit / 1000, 1);
  find("#heatmap-part").addEventListener("change", ({ target }) => {
    [heat.start, heat.end] = target.value.split(",").map(Number);
    drawHeatmap();
  });
  theme.listen(() => (heat.cells = null));
  for (const source of [selection, theme]) source.listen(drawHeatmap);
  view.listen(() => heat.geometry?.cell >= SMALLEST_LABELLED_CELL && drawHeatmap());
  addEventListener("resize", drawHeatmap);
  drawHeatmap();
}
