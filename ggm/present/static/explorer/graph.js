// Pointing at the network, and moving through it by keyboard.

const CROWD = 300;

function nearest(candidates, distanceTo, reach) {
  let found;
  for (const candidate of candidates) {
    const distance = distanceTo(candidate);
    if (distance < reach) [found, reach] = [candidate, distance];
  }
  return found;
}

// The key of the node or edge under a point on the screen.
function keyUnder({ x, y }) {
  const { frame, lit } = screen;
  const offset = (node) => [frameX(frame, node) - x, frameY(frame, node) - y];
  const reach = Math.max(net.style.radius * frame.mark + 1, 5);
  const node = nearest(net.names.keys(), (node) => Math.hypot(...offset(node)), reach);
  if (node !== undefined) return [net.names[node]];
  const fromSegment = ([x1, y1], [x2, y2]) => {
    const [dx, dy] = [x2 - x1, y2 - y1];
    const along = Math.max(0, Math.min(1, ((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy)));
    return Math.hypot(x1 + along * dx - x, y1 + along * dy - y);
  };
  const fromEdge = (at) => {
    const { points } = outline(frame, pairs.first[at], pairs.second[at], 0);
    return Math.min(...points.slice(1).map((end, step) => fromSegment(points[step], end)));
  };
  const drawn = [...view.get().edges.slice(0, net.mostDrawn), ...candidatesInView()];
  const at = nearest(lit?.edges ?? [], fromEdge, 6) ?? nearest(drawn, fromEdge, lit ? 2 : 6);
  return at === undefined ? null : keyAt(at);
}

// A tooltip over `element`, wherever `textAt` has something to say.
function followPointer(element, textAt) {
  element.addEventListener("mousemove", (event) => {
    tooltip.textContent = textAt(event) || "";
    tooltip.hidden = !tooltip.textContent;
    const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20);
    Object.assign(tooltip.style, { left: `${left}px`, top: `${event.clientY + 16}px` });
  });
  element.addEventListener("mouseleave", () => (tooltip.hidden = true));
}

function describeKey(key, layer = view.get().layer) {
  if (key.length === 1 || net.pairTables) return keyText(key);
  const record = pairRecord(...key.map((name) => nodeOf.get(name)));
  const value = layer === "partial" ? record.partial_correlation : record.marginal;
  return `${keyText(key)}: ${layer} ${decimal(value)}`;
}

// Left and right go from node to node; up and down go through the edges of the present one.
function stepSelection(nodeStep, edgeStep) {
  const [node, other] = pickedNodes();
  if (node === undefined) return selection.set([net.names[0]]);
  if (nodeStep) return selection.set([net.names[(node + nodeStep + nodeCount) % nodeCount]]);
  const leaves = (at) => (directed ? pairs.first[at] === node : touches(at, node));
  const ends = view
    .get()
    .edges.filter(leaves)
    .map((at) => otherEnd(at, node));
  const next = ends[Math.min(ends.indexOf(other) + edgeStep, ends.length - 1)];
  selection.set(next === undefined ? [net.names[node]] : [net.names[node], net.names[next]]);
}

const GRAPH_KEYS = {
  ArrowRight: () => stepSelection(1, 0),
  ArrowLeft: () => stepSelection(-1, 0),
  ArrowDown: () => stepSelection(0, 1),
  ArrowUp: () => stepSelection(0, -1),
  "+": () => zoomBy(1.5),
  "=": () => zoomBy(1.5),
  "-": () => zoomBy(1 / 1.5),
  0: fitAll,
};

function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey)
      return;
    event.preventDefault();
    actions[event.key]();
  });
}

// On a phone the details rise from the bottom of the screen, and must not cover the network.
function keepAboveSheet() {
  const detail = find("#detail");
  if (!detail.hidden && getComputedStyle(detail).position === "fixed") stage.scrollIntoView();
}

// The network takes what is left of the first screen.
function fillFirstScreen() {
  const above = Math.round(stage.getBoundingClientRect().top + scrollY);
  stage.style.setProperty("--above", `${above}px`);
}

function resizeGraph() {
  if (!stage.clientWidth) return;
  graph.setSize("100%", "100%");
  if (screen.fitted) fitAll();
  else redraw();
}

function setUpGraph() {
  let pickedHere = false;
  graph.on("click", ({ pointer }) => {
    litGroup.set(null);
    pickedHere = true;
    toggleSelection(keyUnder(pointer.DOM));
    pickedHere = false;
    keepAboveSheet();
  });
  // In a crowd, what was picked in another view would be hard to spot.
  selection.listen((key) => key && !pickedHere && nodeCount > CROWD && focusOnPicked());
  for (const name of ["dragging", "dragEnd"]) {
    graph.on(name, ({ nodes }) => {
      screen.fitted = false;
      for (const node of nodes) {
        const { x, y } = graph.getPosition(node);
        [placement.x[node], placement.y[node]] = [x / UNIT, y / UNIT];
        placement.moved.add(node);
      }
    });
  }
  graph.on("zoom", () => (screen.fitted = false));
  followPointer(stage, (event) => {
    const key = !event.buttons && keyUnder({ x: event.offsetX, y: event.offsetY });
    stage.style.cursor = key ? "pointer" : "";
    return key && describeKey(key);
  });
  // The wheel scrolls the page, as a reader expects. With Ctrl, or as a pinch, it zooms.
  const keepWheel = (event) => event.ctrlKey || event.metaKey || event.stopPropagation();
  stage.addEventListener("wheel", keepWheel, { capture: true, passive: true });
  find(".vis-network", stage).removeAttribute("tabindex");
  onKeys(stage, GRAPH_KEYS);
  new ResizeObserver(resizeGraph).observe(stage);
  theme.listen(() => (screen.colours = themeColours()));
  for (const source of [view, selection, litGroup, theme]) source.listen(redraw);
  addEventListener("beforeprint", () => find("#printed").replaceChildren(stillFigure()));
  addEventListener("resize", fillFirstScreen);
  fillFirstScreen();
  resizeGraph();
}
