// What every report does: theme, tabs, copy and download buttons, tables and linked figures.

const theme = signal(null);
const phone = matchMedia("(max-width: 600px)");

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    find("#theme").textContent = dark ? "Light" : "Dark";
    theme.set(dark);
  };
  find("#theme").addEventListener("click", () => apply(!theme.get()));
  system.addEventListener("change", () => apply(system.matches));
  let onScreen;
  addEventListener("beforeprint", () => {
    onScreen = theme.get();
    apply(false);
  });
  addEventListener("afterprint", () => apply(onScreen));
  apply(system.matches);
}

// Fills the figures that have come into view. A phone shows the narrow drawing, if there is one.
function drawFigures() {
  for (const figure of findAll("figure:not([hidden] figure)")) {
    const [wide, narrow] = findAll(":scope > div", figure);
    const { name } = figure.dataset;
    if (!wide.firstChild) wide.append(svgFrom(pageData.wide[name]));
    if (phone.matches && narrow && !narrow.firstChild)
      narrow.append(svgFrom(pageData.narrow[name]));
  }
  highlightMarks();
}

function setUpChoices() {
  for (const choice of findAll(".choice")) {
    const panels = findAll(":scope > .panel", choice);
    find(":scope > .segments", choice).addEventListener("change", ({ target }) => {
      panels.forEach((panel, index) => (panel.hidden = index !== Number(target.value)));
      drawFigures();
    });
  }
}

async function copyFrom(button) {
  const source = find(button.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(
      source.id === "command" ? source.textContent : source.innerText,
    );
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2500);
}

// A copy of a chart that keeps its highlight without the page's styles, above the result's scope.
function asShown(svg) {
  const [copy, shown] = [svg.cloneNode(true), findAll("[data-key]", svg)];
  findAll("[data-key]", copy).forEach((mark, at) => {
    const { opacity, fillOpacity } = getComputedStyle(shown[at]);
    fill(mark, { opacity, "fill-opacity": fillOpacity }, []);
  });
  const { width, height } = svg.viewBox.baseVal;
  const highlight = svg.classList.contains("has-pick") ? highlightText() : "";
  return sheet(width, height, `${pageData.scope} ${highlight}`, ...copy.children);
}

function setUpButtons() {
  for (const button of findAll("[data-copy]")) {
    button.addEventListener("click", () => copyFrom(button));
  }
  for (const button of findAll("figure [data-save]")) {
    const figure = button.closest("figure");
    const save = button.dataset.save === "png" ? downloadPng : downloadSvg;
    button.addEventListener("click", () => save(figure.dataset.name, asShown(find("svg", figure))));
  }
}

function setUpTables() {
  for (const root of findAll("[data-table]")) {
    const specification = pageData.tables[root.dataset.table];
    const table = new DataTable(root, specification);
    table.scope = `${specification.scope} ${pageData.scope}`;
    table.filter.hidden = specification.rows.length <= PAGE_ROWS;
    table.setRows(tableRows(specification));
  }
}

setUpTheme();
setUpChoices();
setUpButtons();
setUpTables();
linkFigures();
phone.addEventListener("change", drawFigures);
drawFigures();
