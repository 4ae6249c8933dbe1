// The page's scripts and data are stored deflated. This inflates them all and runs the scripts.

const inflated = {};
for (const part of document.querySelectorAll("script[data-deflated]")) {
  const text = atob(part.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  inflated[part.dataset.deflated] = new Response(stream).arrayBuffer();
}
const inflatedText = async (name) => new TextDecoder().decode(await inflated[name]);

inflatedText("script").then((text) =>
  document.body.append(Object.assign(document.createElement("script"), { text })),
);
