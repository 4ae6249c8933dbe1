// A pair in a comparison of groups: its rows of the table of differences.

function comparedDetail(key) {
  const table = pageData.tables.differences;
  const rows = tableRows(table).filter((row) => sameKey([row.source, row.target], key));
  if (!rows.length)
    return el("p", {}, "This pair is not among the clearest, so this file does not hold it.");
  const columns = table.columns.filter(({ name }) => !table.keys.includes(name));
  const facts = (row) =>
    columns.map(({ name, title, format }) => fact(title, formatted(row[name], format)));
  const note = small("Only the corrected p allows for the number of pairs. The limits do not.");
  return [...rows.map((row) => el("dl", { class: "compared" }, facts(row))), note];
}
