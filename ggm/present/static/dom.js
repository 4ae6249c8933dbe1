// Small tools for building the page. Text is only ever set as text, never parsed as HTML.

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const pageData = JSON.parse(await inflatedText("data"));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...compact(children));
  return node;
}

const compact = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svgEl = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const isMissing = (value) => value === null || value === undefined || Number.isNaN(value);
// `toLocaleString` would first load the browser's locale data, which delays the page.
const whole = (value) => value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function decimal(value, digits = 3) {
  const size = Math.abs(value).toFixed(digits);
  return (value < 0 && Number(size) ? "−" : "") + size;
}

const labels = new Map(pageData.labels.filter(([name, label]) => label !== name));
const named = (name) => (labels.has(name) ? `${labels.get(name)} (${name})` : name);
const percentText = (share) => `${+(100 * share).toFixed(4)}%`;
const unsigned = new Set(pageData.explorer.unsigned);
const hasSign = (key) => !key?.some((name) => unsigned.has(name));
const toneOf = (value, key) => (hasSign(key) ? (value < 0 ? "negative" : "positive") : "ring");

const FORMATS = {
  text: String,
  name: named,
  whole,
  decimal,
  signed: decimal,
  // In units of its own, a small number is not nothing.
  amount: (value) =>
    value && Math.abs(value) < 0.1 ? value.toPrecision(3).replaceAll("-", "−") : decimal(value),
  percent: (value) => `${(100 * value).toFixed(value > 0 && value < 0.01 ? 1 : 0)}%`,
  p: (value) => {
    if (value < 1e-300) return "< 1e-300";
    return value < 0.001 ? value.toExponential(1) : value.toFixed(3);
  },
};
const formatted = (value, format) => (isMissing(value) ? "–" : FORMATS[format](value));

function download(suffix, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  el("a", { href, download: `${pageData.stem}-${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// `content` on white paper, above `text`: what a saved figure must say without its page.
function sheet(width, height, text, ...content) {
  const lines = text.match(new RegExp(`\\S.{0,${Math.floor(width / 6)}}(?=\\s|$)|\\S+`, "g")) ?? [];
  const look = { x: 4, "font-size": 11, fill: pageData.lightColours.muted };
  const notes = lines.map((line, at) => svgEl("text", { ...look, y: height + 13 + 16 * at }, line));
  const size = { width, height: height + 16 * lines.length };
  const paper = svgEl("rect", { ...size, fill: pageData.lightColours.paper });
  const frame = { ...size, viewBox: `0 0 ${width} ${size.height}`, "font-family": pageData.font };
  return svgEl("svg", { ...frame, "stroke-linejoin": "round" }, paper, content, notes);
}

const svgFrom = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
const svgText = (svg) => new XMLSerializer().serializeToString(svg);
const downloadSvg = (name, svg) => download(`${name}.svg`, svgText(svg), "image/svg+xml");

async function downloadPng(name, svg) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svgText(svg))}`;
  await image.decode();
  const scale = Math.min(300 / 96, 8000 / Math.max(image.width, image.height));
  const canvas = el("canvas", { width: image.width * scale, height: image.height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${name}.png`, blob, "image/png"));
}

// A value that tells its listeners when it changes.
function signal(value) {
  const listeners = [];
  return {
    get: () => value,
    set(next) {
      value = next;
      listeners.forEach((listener) => listener(value));
    },
    listen: (listener) => listeners.push(listener),
  };
}
