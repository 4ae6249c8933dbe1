// Paints the scene that Python worked out, with either pen.
//
// A frame maps the scene to the pen: positions by `scale`, `left` and `top`, the sizes of marks by
// `mark`, and labels beside nodes by `font`.

const FADED_NODE = 0.3;
const FADED_EDGE = 0.24;
const MOST_NAMED_NEIGHBOURS = 40;

const placement = {};
const litGroup = signal(null);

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

function paintEdges(pen, frame, lit) {
  const { edges, values, measure } = view.get();
  const { widths, opacities } = net.measures[measure];
  const grades = pairs[`${measure}Grade`];
  const line = (one, other, ...look) =>
    pen.line(
      frameX(frame, one),
      frameY(frame, one),
      frameX(frame, other),
      frameY(frame, other),
      ...look,
    );
  const paint = (list, opacity, thinnest) => {
    for (let rank = Math.min(list.length, net.mostDrawn) - 1; rank >= 0; rank--) {
      const at = list[rank];
      const negative = values[at] < 0;
      const colour = negative ? pen.colours.negative : pen.colours.positive;
      const width = Math.max(widths[grades[at]] * frame.mark, thinnest);
      line(
        pairs.first[at],
        pairs.second[at],
        colour,
        width,
        opacity(opacities[grades[at]]),
        negative,
      );
    }
  };
  paint(edges, (opacity) => (lit ? opacity * FADED_EDGE : opacity), 0);
  if (!lit) return;
  if (lit.picked.length === 2) line(...lit.picked, pen.colours.faint, 14 * frame.mark, 0.25, false);
  paint(lit.edges, (opacity) => Math.max(opacity, 0.65), lit.picked.length ? 1.1 : 0);
}

function paintNode(pen, frame, lit, node) {
  const [x, y] = [frameX(frame, node), frameY(frame, node)];
  const [radius, ring] = [net.style.radius * frame.mark, net.style.ringWidth * frame.mark];
  const opacity = !lit || lit.nodes.has(node) ? 1 : FADED_NODE;
  const { paper, rule, ink } = pen.colours;
  if (opacity < 1) pen.disc(x, y, radius, paper);
  if (ring) pen.disc(x, y, radius, rule, paper, opacity);
  pen.disc(x, y, radius - ring, net.vis.nodes[node].color, radius > 3 && paper, opacity);
  if (ring)
    pen.arc(x, y, radius - ring / 2, net.rings[node], pen.colours.ring, ring - 0.6, opacity);
  if (lit?.picked.includes(node)) pen.arc(x, y, radius + 3, 1, ink, 1.5);
}

function paintLabel(pen, frame, node, opacity) {
  const { inside, fontSize, radius, lineHeight, onNode } = net.style;
  const size = fontSize * (inside ? frame.mark : frame.font);
  // A label keeps its distance from a node that has grown more than it has.
  const growth = radius * (frame.mark - frame.font);
  const shift = (offset) => offset * frame.font + Math.sign(offset) * growth;
  const x = frameX(frame, node) + shift(placement.labelX[node]);
  const y = frameY(frame, node) + shift(placement.labelY[node]);
  const colour = inside && opacity === 1 ? onNode : pen.colours.ink;
  net.lines[node].forEach((line, index, lines) => {
    const height = y + (index - (lines.length - 1) / 2) * size * lineHeight;
    pen.text(x, height, line, size, colour, !inside, opacity);
  });
}

// The picked nodes, and those of their neighbours whose labels would not pile up.
function namedAnyway(frame, lit) {
  const named = lit?.picked.length ? [...lit.picked] : [];
  const apart = (one, other) =>
    Math.abs(frameX(frame, one) - frameX(frame, other)) > 55 ||
    Math.abs(frameY(frame, one) - frameY(frame, other)) > 14;
  for (const node of named.length ? [...lit.nodes].slice(0, MOST_NAMED_NEIGHBOURS) : []) {
    if (named.every((other) => apart(node, other))) named.push(node);
  }
  return new Set(named);
}

function paintLabels(pen, frame, lit) {
  const named = namedAnyway(frame, lit);
  const zoom = frame.scale / frame.font + 1e-6;
  for (let node = 0; node < nodeCount; node++) {
    if (placement.labelZoom[node] > zoom || named.has(node) || !frame.shows(node)) continue;
    paintLabel(pen, frame, node, !lit || lit.nodes.has(node) ? 1 : 0.5);
  }
  [...named].reverse().forEach((node) => paintLabel(pen, frame, node, 1));
}

// The layout's box, widened for any node that was dragged out of it.
function sceneBox() {
  let [left, top, right, bottom] = placement.box;
  const room = net.style.radius + (net.style.inside ? 10 : 70);
  for (const node of placement.moved) {
    [left, right] = [
      Math.min(left, placement.x[node] - room),
      Math.max(right, placement.x[node] + room),
    ];
    [top, bottom] = [
      Math.min(top, placement.y[node] - room),
      Math.max(bottom, placement.y[node] + room),
    ];
  }
  return { left, top, width: right - left, height: bottom - top };
}

// The present view at natural size, beside its legend.
function stillFigure() {
  const box = sceneBox();
  const markup = net.measures[view.get().measure].legend;
  const legend = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  const [legendWidth, legendHeight] = ["width", "height"].map((name) => +legend.getAttribute(name));
  const width = Math.round(box.width + 24 + legendWidth);
  const height = Math.round(Math.max(box.height, legendHeight));
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const background = svgEl("rect", { width, height, fill: net.style.lightColours.paper });
  const svg = svgEl("svg", { ...size, "font-family": net.style.font }, background);
  const top = (height - box.height) / 2 - box.top;
  const frame = { scale: 1, mark: 1, font: 1, left: -box.left, top, shows: () => true };
  const [pen, lit] = [svgPen(svg), spotlight()];
  paintEdges(pen, frame, lit);
  net.names.forEach((_, node) => paintNode(pen, frame, lit, node));
  paintLabels(pen, frame, lit);
  const transform = `translate(${width - legendWidth} ${(height - legendHeight) / 2})`;
  svg.append(svgEl("g", { transform }, [...legend.children]));
  return svg;
}
