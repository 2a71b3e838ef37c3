// Unpack the page's data, and offer files for download.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(textContent, onclick, className = "small") {
  return element("button", { type: "button", textContent, onclick, className });
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

async function unpacked(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// The headings over a table or a figure, the widest first.
function headingsOf(block) {
  const section = block.closest("article")?.querySelector("h3") ?? block.closest("section").querySelector("h1, h2");
  return [section, block.querySelector("h4")].filter(Boolean).map((heading) => heading.textContent);
}

function save(name, ending, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const download = `${name.replace(/[^\p{L}\p{N}-]+/gu, "_").replace(/^_|_$/g, "").slice(-120)}.${ending}`;
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// A leading apostrophe makes a spreadsheet show the cell as text, as in a run's own tables.
function asText(cell) {
  const guarded = /^'*(?![+-][0-9]+(?:\.[0-9]+)?$)\s*[=+\-@]/.test(cell) ? `'${cell}` : cell;
  return /[\t\r\n",;]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

function saveTable(name, columns) {
  const texts = columns.map(({ style, cells }) => cells.map(style === "number" ? (cell) => cell.replaceAll(",", "") : asText));
  const lines = texts[0].map((_, row) => texts.map((cells) => cells[row]).join("\t"));
  const text = [columns.map(({ heading }) => asText(heading)).join("\t"), ...lines, ""].join("\n");
  // Excel reads the file as UTF-8 only if it starts with this mark.
  save(name, "tsv", /[^\x00-\x7f]/.test(text) ? `\ufeff${text}` : text, "text/tab-separated-values");
}
