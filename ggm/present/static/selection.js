// What the reader has picked: null, [variable] or [variable, variable]. Every view follows it.

const selection = signal(null);

const directed = Boolean(pageData.explorer.directed);

function sameKey(one, other) {
  if (!one || one.length !== other?.length) return false;
  const inOrder = (names) => one.every((name, at) => names[at] === name);
  return inOrder(other) || (!directed && inOrder([...other].reverse()));
}

const JOINT = directed ? " → " : " – ";
const keyText = (key) => key.map(named).join(JOINT);
const highlightText = () => (selection.get() ? `Highlighted: ${keyText(selection.get())}.` : "");

// The last variable picked, for as long as the picks after it are its own pairs.
const pickedFirst = signal(null);
selection.listen((key) => {
  const name = key?.length === 1 ? key[0] : key?.find((name) => name === pickedFirst.get());
  if (name !== (pickedFirst.get() ?? undefined)) pickedFirst.set(name ?? null);
});

const toggleSelection = (key) => selection.set(sameKey(key, selection.get()) ? null : key);

// Marks in the still figures carry their key in `data-key`.
function highlightMarks() {
  const picked = selection.get();
  if (!picked && !find("figure .picked")) return;
  for (const svg of findAll("figure svg")) {
    let hasPick = false;
    for (const mark of findAll("[data-key]", svg)) {
      const key = JSON.parse(mark.dataset.key);
      const isPicked = picked?.length === 1 ? key.includes(picked[0]) : sameKey(key, picked);
      const isEnd = Boolean(picked) && key.length === 1 && picked.includes(key[0]);
      mark.classList.toggle("picked", isPicked || isEnd);
      hasPick ||= isPicked;
    }
    svg.classList.toggle("has-pick", hasPick);
  }
}

function linkFigures() {
  selection.listen(highlightMarks);
  document.addEventListener("click", ({ target }) => {
    if (target.matches("figure [data-key]")) toggleSelection(JSON.parse(target.dataset.key));
  });
  document.addEventListener("keydown", (event) => event.key === "Escape" && selection.set(null));
}
