// Paints the scene that Python worked out, with either pen.
//
// A frame maps the scene to the pen: positions by `scale`, `left` and `top`, the sizes of marks by
// `mark`, and labels beside nodes by `font`.

const FADED_NODE = 0.3;
const FADED_EDGE = 0.24;
const MOST_NAMED_NEIGHBOURS = 40;

let placement;
const litGroup = signal(null);

const dashes = (width) => net.style.dash.map(([length, growth]) => length + growth * width);
const frameX = (frame, node) => frame.left + frame.scale * placement.x[node];
const frameY = (frame, node) => frame.top + frame.scale * placement.y[node];

// The nodes and edges that stand out while the rest fade, or null when nothing is picked.
function spotlight() {
  const picked = pickedNodes();
  const { edges } = view.get();
  if (picked.length === 2) {
    const at = listedAt.get(pairCode(...picked));
    return { picked, nodes: new Set(picked), edges: edges.includes(at) ? [at] : [] };
  }
  if (picked.length === 1) {
    const own = edges.filter((at) => touches(at, picked[0]));
    const nodes = new Set([picked[0], ...own.map((at) => otherEnd(at, picked[0]))]);
    return { picked, nodes, edges: own };
  }
  if (litGroup.get() === null) return null;
  const nodes = new Set([...net.group.keys()].filter((node) => net.group[node] === litGroup.get()));
  const inside = edges.filter((at) => nodes.has(pairs.first[at]) && nodes.has(pairs.second[at]));
  return { picked, nodes, edges: inside.slice(0, net.mostDrawn) };
}

// One of Python's shapes, set between two nodes as `Strokes.outline` sets it.
function outline(frame, one, other, grade) {
  const { links, loops, head } = net.layers[view.get().layer];
  const [x, y] = [frameX(frame, one), frameY(frame, one)];
  const [dx, dy] = [frameX(frame, other) - x, frameY(frame, other) - y];
  if (placement.curved && !directed) return { points: curve(frame, one, other), corners: [] };
  const angle = one === other ? placement.loopAngle[one] : Math.atan2(dy, dx);
  const [ux, uy] = [frame.mark * Math.cos(angle), frame.mark * Math.sin(angle)];
  const points = (one === other ? loops : links)[grade].map(([along, aside, ahead, beside]) => [
    x + along * dx - aside * dy + ahead * ux - beside * uy,
    y + along * dy + aside * dx + ahead * uy + beside * ux,
  ]);
  const corners = points.splice(points.length - head);
  return { points, corners };
}

// As `curve` in `edges.py`.
function curve(frame, one, other) {
  const [[x1, y1], [x2, y2]] = [one, other].map((node) => [placement.x[node], placement.y[node]]);
  const chord = Math.hypot(x2 - x1, y2 - y1) / (Math.hypot(x1, y1) + Math.hypot(x2, y2));
  return Array.from({ length: 13 }, (_, step) => {
    const along = step / 12;
    const dip = along * (1 - along) * Math.min(1, 0.25 + chord);
    const place = (start, end) =>
      frame.scale * (start + (end - start) * along - dip * (start + end));
    return [frame.left + place(x1, x2), frame.top + place(y1, y2)];
  });
}

function paintEdges(pen, frame, lit) {
  const { edges, values, layer } = view.get();
  const { widths, opacities } = net.layers[layer];
  const grades = pairs[`${layer}Grade`];
  const paint = (list, fade, thinnest) => {
    for (const at of list.slice(0, net.mostDrawn).reverse()) {
      const { points, corners } = outline(frame, pairs.first[at], pairs.second[at], grades[at]);
      const [tone, opacity] = [toneOf(values[at], keyAt(at)), fade(opacities[grades[at]])];
      const width = Math.max(widths[grades[at]] * frame.mark, thinnest);
      const look = stroked(pen.colours[tone], width, opacity);
      if (tone === "negative") look["stroke-dasharray"] = dashes(width);
      pen.draw("polyline", { points, ...look });
      if (corners.length) pen.draw("polygon", { points: corners, fill: look.stroke, opacity });
    }
  };
  for (const at of candidatesInView()) {
    const { points, corners } = outline(frame, pairs.first[at], pairs.second[at], grades[at]);
    const faded = lit && !(lit.picked.length && lit.picked.every((node) => touches(at, node)));
    const { width, dashes } = net.style.candidate;
    const look = stroked(pen.colours.muted, width, faded ? FADED_EDGE : 1);
    pen.draw("polyline", { points, ...look, "stroke-dasharray": dashes });
    if (corners.length) pen.draw("polygon", { points: corners, fill: look.stroke });
  }
  paint(edges, (opacity) => (lit ? opacity * FADED_EDGE : opacity), 0);
  if (lit?.picked.length === 2) {
    const { points } = outline(frame, ...lit.picked, 0);
    pen.draw("polyline", { points, ...stroked(pen.colours.faint, 14 * frame.mark, 0.25) });
  }
  if (lit) paint(lit.edges, (opacity) => Math.max(opacity, 0.65), lit.picked.length ? 1.1 : 0);
}

function paintNode(pen, frame, lit, node) {
  const [cx, cy] = [frameX(frame, node), frameY(frame, node)];
  const [radius, ring] = [net.style.radius * frame.mark, net.style.ringWidth * frame.mark];
  const opacity = !lit || lit.nodes.has(node) ? 1 : FADED_NODE;
  const { paper, rule, ink } = pen.colours;
  const disc = (r, look) => pen.draw("circle", { cx, cy, r, ...look });
  if (opacity < 1) disc(radius, { fill: paper });
  if (ring) disc(radius, { fill: rule, stroke: paper, opacity });
  disc(radius - ring, { fill: net.vis.nodes[node].color, stroke: radius > 3 && paper, opacity });
  if (ring) {
    const points = net.rings[node].map(([x, y]) => [cx + frame.mark * x, cy + frame.mark * y]);
    pen.draw("polyline", { points, ...stroked(pen.colours.ring, ring - 0.6, opacity) });
  }
  if (lit?.picked.includes(node)) disc(radius + 3, stroked(ink, 1.5));
}

function paintLabel(pen, frame, node, opacity) {
  const { inside, fontSize, radius, lineHeight, baseline, onNode } = net.style;
  const size = fontSize * (inside ? frame.mark : frame.font);
  // A label keeps its distance from a node that has grown more than it has.
  const growth = radius * (frame.mark - frame.font);
  const shift = (offset) => offset * frame.font + Math.sign(offset) * growth;
  // The name of a node in view stays in view.
  const [middle, half] = [frameX(frame, node), (net.halfSizes[node][0] * size) / fontSize];
  const room = inside || middle < 0 || middle > frame.width ? -Infinity : half;
  const x = Math.max(room, Math.min(frame.width - room, middle + shift(placement.labelX[node])));
  const y = frameY(frame, node) + shift(placement.labelY[node]);
  const fill = inside && opacity === 1 ? onNode : pen.colours.ink;
  const halo = { stroke: !inside && pen.colours.paper, "stroke-width": 3, "paint-order": "stroke" };
  const look = { "font-size": size, "text-anchor": "middle", fill, opacity, ...halo };
  net.lines[node].forEach((line, index, lines) => {
    const height = y + (index - (lines.length - 1) / 2) * size * lineHeight;
    pen.draw("text", { x, y: height + baseline * size, ...look }, line);
  });
}

// Whether two nodes' labels would run into each other.
function labelsClash(frame, one, other) {
  const near = (place, offsets, axis) =>
    Math.abs(
      place(frame, one) - place(frame, other) + frame.font * (offsets[one] - offsets[other]),
    ) <
    frame.font * (net.halfSizes[one][axis] + net.halfSizes[other][axis]);
  return (
    !net.style.inside && near(frameX, placement.labelX, 0) && near(frameY, placement.labelY, 1)
  );
}

// The picked nodes are always named, and their neighbours before any other node.
function paintLabels(pen, frame, lit) {
  const first = lit?.picked.length ? [...lit.picked] : [];
  const isClear = (node) =>
    first.every((other) => other !== node && !labelsClash(frame, node, other));
  for (const node of first.length ? [...lit.nodes].slice(0, MOST_NAMED_NEIGHBOURS) : []) {
    if (isClear(node)) first.push(node);
  }
  const zoom = frame.scale / frame.font + 1e-6;
  for (let node = 0; node < nodeCount; node++) {
    if (placement.labelZoom[node] > zoom || !frame.shows(node) || !isClear(node)) continue;
    paintLabel(pen, frame, node, !lit || lit.nodes.has(node) ? 1 : 0.5);
  }
  first.reverse().forEach((node) => paintLabel(pen, frame, node, 1));
}

// The box around `nodes` with `room` to spare, which also holds the box `within`.
function boxAround(nodes, room, within = [Infinity, Infinity, -Infinity, -Infinity]) {
  const [xs, ys] = [placement.x, placement.y].map((places) => nodes.map((node) => places[node]));
  const [left, top] = [xs, ys].map((all, at) => Math.min(within[at], Math.min(...all) - room));
  const ends = [xs, ys].map((all, at) => Math.max(within[at + 2], Math.max(...all) + room));
  return { left, top, width: ends[0] - left, height: ends[1] - top };
}

// The layout's box, widened for any node that was dragged out of it, and for its label.
function sceneBox() {
  const rooms = [...placement.moved].map((node) => 2 * Math.max(...net.halfSizes[node]));
  const room = net.style.radius + 10 + (net.style.inside ? 0 : Math.max(0, ...rooms));
  return boxAround([...placement.moved], room, placement.box);
}

// The whole scene at natural size, or the part of it that the reader has zoomed in on.
function stillFrame() {
  if (screen.frame.scale > 1.05 * screen.fit) return { ...screen.frame, zoomed: true };
  const { left, top, width, height } = sceneBox();
  return { scale: 1, mark: 1, font: 1, left: -left, top: -top, width, height, shows: () => true };
}

// The present view, beside its legend.
function stillFigure() {
  const [frame, lit] = [stillFrame(), spotlight()];
  const legend = svgFrom(net.layers[view.get().layer].legend);
  const [legendWidth, legendHeight] = ["width", "height"].map((name) => +legend.getAttribute(name));
  const width = Math.round(frame.width + 24 + legendWidth);
  const height = Math.round(Math.max(frame.height, legendHeight));
  frame.top += (height - frame.height) / 2;
  const picture = svgEl("svg", { width: frame.width, height });
  const pen = svgPen(picture);
  paintEdges(pen, frame, lit);
  net.names.forEach((_, node) => frame.shows(node) && paintNode(pen, frame, lit, node));
  paintLabels(pen, frame, lit);
  const transform = `translate(${width - legendWidth} ${(height - legendHeight) / 2})`;
  const group = litGroup.get() !== null && `Highlighted: ${net.groups[litGroup.get()][0]}.`;
  const zoom = frame.zoomed && "Zoomed in on a part of the network.";
  const text = compact([viewText(), cutText(), zoom, highlightText() || group]).join(" ");
  // A nested picture is cut off at its frame.
  const marks = frame.zoomed ? [picture] : [...picture.children];
  return sheet(width, height, text, ...marks, svgEl("g", { transform }, [...legend.children]));
}

function cutText() {
  const drawn = Math.min(view.get().edges.length, net.mostDrawn);
  return view.get().count > drawn ? `Only the strongest ${whole(drawn)} are drawn.` : "";
}
