// Two pens that draw the same SVG elements: one on the screen, and one in a figure to keep.

function themeColours() {
  const styles = getComputedStyle(document.documentElement);
  const names = Object.keys(pageData.lightColours);
  return Object.fromEntries(names.map((name) => [name, styles.getPropertyValue(`--${name}`)]));
}

function canvasPen(context, colours) {
  // The one transform that a text can have turns it upright.
  function write(mark, text) {
    context.save();
    context.font = `${mark["font-weight"] || ""} ${mark["font-size"]}px ${pageData.font}`;
    context.textAlign = mark["text-anchor"].replace("middle", "center");
    context.translate(mark.x, mark.y);
    if (mark.transform) context.rotate(-Math.PI / 2);
    if (mark.stroke) context.strokeText(text, 0, 0);
    context.fillText(text, 0, 0);
    context.restore();
  }
  function draw(tag, mark, text) {
    context.globalAlpha = mark.opacity ?? 1;
    if (mark.fill !== "none") context.fillStyle = mark.fill;
    if (mark.stroke) context.strokeStyle = mark.stroke;
    context.lineWidth = mark["stroke-width"] ?? 1;
    context.lineJoin = "round";
    context.setLineDash(mark["stroke-dasharray"] || []);
    if (tag === "text") return write(mark, text);
    if (tag === "image") {
      context.imageSmoothingEnabled = false;
      return context.drawImage(mark.href, mark.x, mark.y, mark.width, mark.height);
    }
    context.beginPath();
    if (tag === "circle") context.arc(mark.cx, mark.cy, mark.r, 0, 2 * Math.PI);
    else if (tag === "rect") context.rect(mark.x, mark.y, mark.width, mark.height);
    else for (const [x, y] of mark.points) context.lineTo(x, y);
    if (mark.fill !== "none") context.fill();
    if (mark.stroke) context.stroke();
  }
  return { colours, draw };
}

function svgPen(svg) {
  function short(value) {
    if (Array.isArray(value)) return value.map(short);
    if (value instanceof HTMLCanvasElement) return value.toDataURL();
    return typeof value === "number" ? Number(value.toFixed(2)) : value;
  }
  function draw(tag, mark, text) {
    const rounded = Object.entries(mark).map(([name, value]) => [name, short(value)]);
    svg.append(svgEl(tag, Object.fromEntries(rounded), text));
  }
  return { colours: pageData.lightColours, draw };
}

const stroked = (stroke, width, opacity) => ({
  fill: "none",
  stroke,
  "stroke-width": width,
  opacity,
});
