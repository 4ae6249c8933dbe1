// What the reader has picked: null, [variable] or [variable, variable]. Every view follows it.

const selection = signal(null);

// Whether the network in view has arrows, so that the order of a pair counts.
let directed = false;

function sameKey(one, other, ordered = directed) {
  if (!one || one.length !== other?.length) return false;
  const inOrder = (names) => one.every((name, at) => names[at] === name);
  return inOrder(other) || (!ordered && inOrder([...other].reverse()));
}

const joint = () => (directed ? " → " : " – ");
const keyText = (key) => key.map(named).join(joint());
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
