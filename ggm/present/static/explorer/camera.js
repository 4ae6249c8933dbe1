// The network on screen. vis-network holds the nodes and the camera, and handles drags and pinches.

const UNIT = net.vis.unitsPerPixel;
const LARGEST_FIT = 1.25;
const SMALLEST_FONT = 9;

const stage = find("#network");
const tooltip = find("#tooltip");
const screen = { fit: 1, fitted: true, frame: null, pen: null, lit: null, colours: themeColours() };

// Each layout keeps the nodes that were dragged in it.
function usePlacement(name) {
  placement = net.layouts[name];
  placement.moved ??= new Set();
}

function nodeRenderer({ id }) {
  const size = (2 * net.style.radius * UNIT * screen.frame.mark) / screen.frame.scale;
  return {
    drawNode: () =>
      screen.frame.shows(id) && inPixels((pen) => paintNode(pen, screen.frame, screen.lit, id)),
    nodeDimensions: { width: size, height: size },
  };
}

function inPixels(paint) {
  const { context } = screen;
  const ratio = context.canvas.width / stage.clientWidth;
  context.save();
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  paint(screen.pen);
  context.restore();
}

// Zooming spreads the nodes faster than it enlarges them, which opens up a crowd.
function makeFrame(scale, { x: left, y: top }) {
  const atFit = Math.max(screen.fit, Math.min(1.4 * screen.fit, 0.7));
  const mark = atFit * Math.min(Math.sqrt(scale / screen.fit), scale / screen.fit);
  const font = Math.max(
    SMALLEST_FONT / net.style.fontSize,
    Math.min(mark, Math.max(screen.fit, 1.1)),
  );
  const [width, height] = [stage.clientWidth, stage.clientHeight];
  const near = (place, extent) => place > -150 && place < extent + 150;
  const frame = { scale, mark, font, left, top, width, height };
  frame.shows = (node) => near(frameX(frame, node), width) && near(frameY(frame, node), height);
  return frame;
}

usePlacement(Object.keys(net.layouts)[0]);
screen.frame = makeFrame(1, { x: 0, y: 0 });

const graph = new vis.Network(
  stage,
  { nodes: net.vis.nodes.map((node) => ({ ...node, label: undefined })), edges: [] },
  {
    ...net.vis.options,
    autoResize: false,
    layout: { improvedLayout: false },
    nodes: { ctxRenderer: nodeRenderer },
    interaction: { ...net.vis.options.interaction, selectable: false, zoomSpeed: 0.6 },
  },
);

graph.on("beforeDrawing", (context) => {
  screen.frame = makeFrame(graph.getScale() * UNIT, graph.canvasToDOM({ x: 0, y: 0 }));
  Object.assign(screen, { context, pen: canvasPen(context, screen.colours), lit: spotlight() });
  inPixels((pen) => paintEdges(pen, screen.frame, screen.lit));
});
graph.on("afterDrawing", () => inPixels((pen) => paintLabels(pen, screen.frame, screen.lit)));

let redrawIsDue = false;
function redraw() {
  if (redrawIsDue) return;
  redrawIsDue = true;
  requestAnimationFrame(() => {
    redrawIsDue = false;
    if (stage.clientWidth) graph.redraw();
  });
}

const scaleFor = ({ width, height }) =>
  Math.min(stage.clientWidth / (width + 16), stage.clientHeight / (height + 16));

function lookAt({ left, top, width, height }, scale) {
  const position = { x: (left + width / 2) * UNIT, y: (top + height / 2) * UNIT };
  graph.moveTo({ position, scale: scale / UNIT });
  redraw();
}

function fitAll() {
  const box = sceneBox();
  // On a small screen the labels stop shrinking, and those at the sides need that much more room.
  const reach = placement.labelX.map((offset, node) => Math.abs(offset) + net.halfSizes[node][0]);
  const excess = Math.max(0, SMALLEST_FONT / net.style.fontSize - scaleFor(box));
  const room = net.style.inside ? 0 : (Math.max(...reach) * excess) / scaleFor(box);
  const width = box.width + Math.min(2 * room, box.width / 4);
  Object.assign(screen, { fit: Math.min(scaleFor({ ...box, width }), LARGEST_FIT), fitted: true });
  lookAt(box, screen.fit);
}

function zoomBy(factor) {
  screen.fitted = false;
  graph.moveTo({ scale: Math.min(10, Math.max(graph.getScale() * factor, screen.fit / UNIT / 2)) });
  redraw();
}

// Bring the picked node and its neighbours to the middle.
function focusOnPicked() {
  const box = boxAround([...spotlight().nodes], 3 * net.style.radius + 20);
  const scale = Math.min(scaleFor(box), screen.fit * Math.sqrt(nodeCount / 15));
  if (scale < 1.25 * screen.fit) return fitAll();
  screen.fitted = false;
  lookAt(box, scale);
}

function chooseLayout(name) {
  usePlacement(name);
  // Far quicker than `moveNode`, which starts a timer for each call.
  const place = (x, node) => ({ x: x * UNIT, y: placement.y[node] * UNIT });
  placement.x.forEach((x, node) => Object.assign(graph.body.nodes[node], place(x, node)));
  fitAll();
}

function savePositions() {
  const entry = (name, node) =>
    `${JSON.stringify(name)}: [${placement.x[node]}, ${-placement.y[node]}]`;
  download("layout.json", `{\n${net.names.map(entry).join(",\n")}\n}\n`, "application/json");
}
