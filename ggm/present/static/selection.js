// What the reader has picked: null, [variable] or [variable, variable]. Every view follows it.

const selection = signal(null);

const directed = Boolean(pageData.explorer?.directed);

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
function linkFigures() {
  const marks = findAll("svg [data-key]").map((mark) => [mark, JSON.parse(mark.dataset.key)]);
  for (const [mark, key] of marks) mark.addEventListener("click", () => toggleSelection(key));
  selection.listen((picked) => {
    const figures = new Set();
    for (const [mark, key] of marks) {
      const isPicked = picked?.length === 1 ? key.includes(picked[0]) : sameKey(key, picked);
      const isEnd = Boolean(picked) && key.length === 1 && picked.includes(key[0]);
      mark.classList.toggle("picked", isPicked || isEnd);
      if (isPicked) figures.add(mark.ownerSVGElement);
    }
    for (const svg of findAll("figure svg")) svg.classList.toggle("has-pick", figures.has(svg));
  });
  document.addEventListener("keydown", (event) => event.key === "Escape" && selection.set(null));
}
