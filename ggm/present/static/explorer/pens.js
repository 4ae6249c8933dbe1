// Two pens that draw the same SVG elements: one on the screen, and one in a figure to keep.

function themeColours() {
  const styles = getComputedStyle(document.documentElement);
  const names = Object.keys(net.style.lightColours);
  return Object.fromEntries(names.map((name) => [name, styles.getPropertyValue(`--${name}`)]));
}

function canvasPen(context, colours) {
  function draw(tag, mark, text) {
    context.globalAlpha = mark.opacity ?? 1;
    if (mark.fill !== "none") context.fillStyle = mark.fill;
    if (mark.stroke) context.strokeStyle = mark.stroke;
    context.lineWidth = mark["stroke-width"] ?? 1;
    context.lineJoin = "round";
    context.setLineDash(mark["stroke-dasharray"] || []);
    if (tag === "text") {
      context.font = `${mark["font-size"]}px ${net.style.font}`;
      context.textAlign = "center";
      if (mark.stroke) context.strokeText(text, mark.x, mark.y);
      return context.fillText(text, mark.x, mark.y);
    }
    context.beginPath();
    if (tag === "circle") context.arc(mark.cx, mark.cy, mark.r, 0, 2 * Math.PI);
    else for (const [x, y] of mark.points) context.lineTo(x, y);
    if (mark.fill !== "none") context.fill();
    if (mark.stroke) context.stroke();
  }
  return { colours, draw };
}

function svgPen(svg) {
  function short(value) {
    if (Array.isArray(value)) return value.map(short);
    return typeof value === "number" ? Number(value.toFixed(2)) : value;
  }
  function draw(tag, mark, text) {
    const rounded = Object.entries(mark).map(([name, value]) => [name, short(value)]);
    svg.append(svgEl(tag, Object.fromEntries(rounded), text));
  }
  return { colours: net.style.lightColours, draw };
}

const stroked = (stroke, width, opacity) =>
  ({ fill: "none", stroke, "stroke-width": width, opacity });
