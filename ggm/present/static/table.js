// A table that sorts, filters, pages and downloads.
//
// A column is {name, title, format, bar}, a row is an object by column name, and `keys` names
// the columns that say which node or pair a row is about. `scope` says which rows these are.

const PAGE_ROWS = 12;
const MOST_UNPAGED = 30;
const LONGEST_UNBROKEN = 18;

const isText = ({ format }) => format === "text" || format === "name";

class DataTable {
  constructor(root, { name, columns, keys }) {
    const asName = (column) =>
      keys.includes(column.name) ? { ...column, format: "name" } : column;
    Object.assign(this, { name, columns: columns.map(asName), keys, scope: "", sort: null });
    this.filter = el("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": `Filter the ${name} table`,
      oninput: () => this.refresh(),
    });
    const save = el("button", { class: "quiet", onclick: () => this.saveCsv() }, "Download CSV");
    this.tools = el("div", { class: "table-tools" }, this.filter, save);
    const headings = this.columns.map((column) => this.heading(column));
    this.head = el("tr", {}, headings);
    this.body = el("tbody");
    this.foot = el("div", { class: "pager" });
    const table = el("table", {}, el("thead", {}, this.head), this.body);
    root.append(this.tools, el("div", { class: "scroller" }, table), this.foot);
    selection.listen(() => this.follow());
  }

  heading(column) {
    const button = el("button", { onclick: () => this.sortBy(column) }, column.title);
    return el("th", { scope: "col", class: column.format, "data-name": column.name }, button);
  }

  setRows(rows) {
    this.rows = rows;
    this.widest = {};
    for (const { name } of this.columns.filter((column) => column.bar)) {
      this.widest[name] = rows.reduce((most, row) => Math.max(most, Math.abs(row[name]) || 0), 0);
    }
    this.refresh();
    this.follow();
  }

  sortBy(column) {
    const first = isText(column) || column.format === "p" ? 1 : -1;
    this.sort = { column, sign: this.sort?.column === column ? -this.sort.sign : first };
    for (const cell of this.head.children) {
      const order = this.sort.sign > 0 ? "ascending" : "descending";
      cell.setAttribute("aria-sort", cell.dataset.name === column.name ? order : "none");
    }
    this.refresh();
  }

  refresh() {
    // A dash between names, as the page writes a pair, is no part of either.
    const words = this.filter.value
      .toLowerCase()
      .split(/\s+/)
      .filter((word) => /[^-–—→]/.test(word));
    const texts = this.columns.filter(isText);
    // Part of a name will do. Any other cell, such as a status, must have the whole word.
    const holds = (row, word) =>
      texts.some(({ name, format }) => {
        const text = formatted(row[name], format).toLowerCase();
        return format === "name" || !this.keys.length
          ? text.includes(word)
          : text.split(" ").includes(word);
      });
    this.matching = this.rows.filter((row) => words.every((word) => holds(row, word)));
    if (this.sort) this.matching.sort(rowOrder(this.sort));
    this.page = 0;
    this.draw();
  }

  keyOf(row) {
    return this.keys.length ? this.keys.map((name) => row[name]) : null;
  }

  get pageRows() {
    return this.matching.length <= MOST_UNPAGED ? MOST_UNPAGED : PAGE_ROWS;
  }

  // Turn to the selected row, unless it is on this page already.
  follow() {
    const picked = selection.get();
    if (picked?.length === this.keys.length) {
      const isPicked = (row) => sameKey(this.keyOf(row), picked);
      const at = this.matching.findIndex(isPicked);
      if (at >= 0 && !this.visible().some(isPicked)) this.page = Math.floor(at / this.pageRows);
    }
    this.draw();
  }

  visible() {
    return this.matching.slice(this.page * this.pageRows, (this.page + 1) * this.pageRows);
  }

  draw() {
    const focused = [...this.body.children].indexOf(document.activeElement);
    this.body.replaceChildren(...this.visible().map((row) => this.drawRow(row)));
    this.body.children[focused]?.focus({ preventScroll: true });
    this.drawPager();
  }

  drawRow(row) {
    const key = this.keyOf(row);
    const cells = this.columns.map((column) => this.drawCell(row[column.name], column, key));
    if (!key) return el("tr", {}, cells);
    const onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      toggleSelection(key);
    };
    const picked = sameKey(key, selection.get());
    const attributes = { tabindex: 0, "aria-current": picked && "true", onkeydown };
    return el("tr", { ...attributes, onclick: () => toggleSelection(key) }, cells);
  }

  drawCell(value, column, key) {
    const text = formatted(value, column.format);
    const cell = el("td", { class: column.format }, text);
    cell.classList.toggle("long", text.length > LONGEST_UNBROKEN);
    if (column.bar && !isMissing(value)) {
      const tone = column.format === "signed" ? toneOf(value, key) : "faint";
      const share = Math.abs(value) / (this.widest[column.name] || 1);
      const bar = el("i", { class: tone, style: `width:${100 * share}%` });
      cell.append(el("span", { class: "bar" }, bar));
    }
    return cell;
  }

  drawPager() {
    const total = this.matching.length;
    const start = this.page * this.pageRows;
    const end = Math.min(start + this.pageRows, total);
    const focused =
      this.foot.contains(document.activeElement) && document.activeElement.textContent;
    const turn = (text, step, disabled) => {
      const onclick = () => {
        this.page += step;
        this.draw();
      };
      return el("button", { class: "quiet", disabled, onclick }, text);
    };
    const paged = total > this.pageRows;
    const buttons = paged ? [turn("Previous", -1, !start), turn("Next", 1, end === total)] : [];
    const place = paged ? `${whole(start + 1)}–${whole(end)} of ${whole(total)}` : "";
    const scope = el("span", { class: "scope" }, this.scopeText());
    const absent = el("span", { class: "absent", role: "status" }, this.absenceText());
    this.foot.replaceChildren(el("span", {}, total ? place : "No rows"), absent, scope, ...buttons);
    buttons.find((button) => button.textContent === focused)?.focus();
  }

  absenceText() {
    const picked = selection.get();
    const isPicked = (row) => sameKey(this.keyOf(row), picked);
    if (picked?.length !== this.keys.length || this.matching.some(isPicked)) return "";
    const cause = this.rows.some(isPicked) ? "is hidden by the filter" : "is not in this list";
    return `${keyText(picked)} ${cause}.`;
  }

  scopeText() {
    const filter = this.filter.value.trim();
    return `${this.scope} ${filter && `Filtered by "${filter}".`}`.trim();
  }

  saveCsv() {
    const fields = this.columns.map(({ name }) => [name, (row) => row[name]]);
    for (const key of labels.size ? this.keys : []) {
      fields.push([`${key}_label`, (row) => labels.get(row[key])]);
    }
    // A column, where a comment line would stop some programs from reading the file.
    const scope = this.scopeText();
    if (scope) fields.push(["scope", () => scope]);
    const cells = (row) => fields.map(([, value]) => value(row));
    const lines = [fields.map(([name]) => name), ...this.matching.map(cells)];
    const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
    // Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    download(`${this.name}.csv`, (/[^\0-\x7f]/.test(text) ? "\ufeff" : "") + text, "text/csv");
  }
}

function rowOrder({ column: { name, format }, sign }) {
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = isText({ format }) ? collator.compare : (one, other) => one - other;
  return (one, other) =>
    isMissing(one[name]) - isMissing(other[name]) || sign * compare(one[name], other[name]);
}

function csvCell(value) {
  if (isMissing(value)) return "";
  if (typeof value !== "string") return String(value);
  const inert = new RegExp(pageData.formula).test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function tableRows({ columns, rows }) {
  return rows.map((cells) => Object.fromEntries(columns.map(({ name }, at) => [name, cells[at]])));
}
