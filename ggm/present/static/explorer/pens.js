// Two pens with the same strokes: one for the screen, and one for a figure to keep.

const dashes = (width) =>
  net.style.dash.map((length, at) => length + net.style.dashGrowth[at] * width);

function themeColours() {
  const styles = getComputedStyle(document.documentElement);
  const names = Object.keys(net.style.lightColours);
  return Object.fromEntries(names.map((name) => [name, styles.getPropertyValue(`--${name}`)]));
}

function canvasPen(context, colours) {
  const stroke = (colour, width, pattern = []) => {
    Object.assign(context, { strokeStyle: colour, lineWidth: width, lineCap: "butt" });
    context.setLineDash(pattern);
    context.stroke();
  };
  const begin = (opacity) => {
    context.globalAlpha = opacity;
    context.beginPath();
  };
  return {
    colours,
    line(x1, y1, x2, y2, colour, width, opacity, dashed) {
      begin(opacity);
      context.moveTo(x1, y1);
      context.lineTo(x2, y2);
      stroke(colour, width, dashed ? dashes(width) : []);
    },
    disc(x, y, radius, colour, outline, opacity = 1) {
      begin(opacity);
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fillStyle = colour;
      context.fill();
      if (outline) stroke(outline, 1);
    },
    arc(x, y, radius, share, colour, width, opacity = 1) {
      begin(opacity);
      context.arc(x, y, radius, -Math.PI / 2, (2 * share - 0.5) * Math.PI);
      stroke(colour, width);
    },
    text(x, y, text, size, colour, halo, opacity = 1) {
      const font = `${size}px ${net.style.font}`;
      Object.assign(context, { font, textAlign: "center", textBaseline: "alphabetic" });
      Object.assign(context, { fillStyle: colour, strokeStyle: colours.paper, lineWidth: 3 });
      Object.assign(context, { globalAlpha: opacity, lineJoin: "round" });
      context.setLineDash([]);
      if (halo) context.strokeText(text, x, y + net.style.baseline * size);
      context.fillText(text, x, y + net.style.baseline * size);
    },
  };
}

function svgPen(svg) {
  const colours = net.style.lightColours;
  const short = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
  const add = (tag, attributes, text) => {
    const rounded = Object.entries(attributes).map(([name, value]) => [name, short(value)]);
    svg.append(svgEl(tag, Object.fromEntries(rounded), text));
  };
  return {
    colours,
    line(x1, y1, x2, y2, stroke, width, opacity, dashed) {
      const pattern = dashed && dashes(width).map(short).join(" ");
      add("line", {
        x1,
        y1,
        x2,
        y2,
        stroke,
        "stroke-width": width,
        opacity,
        "stroke-dasharray": pattern,
      });
    },
    disc(cx, cy, r, fill, stroke, opacity = 1) {
      add("circle", { cx, cy, r, fill, stroke, opacity });
    },
    arc(x, y, radius, share, stroke, width, opacity = 1) {
      const angle = 2 * Math.PI * Math.min(share, 0.999);
      const end = [x + radius * Math.sin(angle), y - radius * Math.cos(angle)].map(short);
      const d = `M${short(x)} ${short(y - radius)}A${short(radius)} ${short(radius)} 0 ${Number(share > 0.5)} 1 ${end}`;
      add("path", { d, fill: "none", stroke, "stroke-width": width, opacity });
    },
    text(x, y, text, size, fill, halo, opacity = 1) {
      const outline = { stroke: colours.paper, "stroke-width": 3, "stroke-linejoin": "round" };
      const place = { x, y: y + net.style.baseline * size, "text-anchor": "middle" };
      const look = { "font-size": size, fill, opacity, "paint-order": "stroke" };
      add("text", { ...place, ...look, ...(halo && outline) }, text);
    },
  };
}
