// Start the page: its tables and figures, the keyboard's focus, and printing.

// A link moves the focus to its target, and going back returns the focus to the link.
function keepFocus() {
  const links = [];
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("a");
    const address = link?.getAttribute("href") ?? link?.getAttribute("xlink:href");
    if (!address?.startsWith("#")) return;
    history.replaceState({ link: links.push(link) - 1 }, "");
    document.getElementById(address.slice(1)).tabIndex = -1;
  });
  // The browser moves the focus itself as it goes back, so this waits until it has.
  addEventListener("popstate", ({ state }) => setTimeout(() => links[state?.link]?.focus({ preventScroll: true })));
}

// On paper, tables have all their rows, and what is folded away is open.
function expandForPrint(browsers) {
  let folded;
  function expand() {
    if (folded) return;
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const details of folded) details.open = true;
    for (const browser of browsers) browser.showForPrint();
  }
  function restore() {
    if (!folded) return;
    for (const details of folded) details.open = false;
    for (const browser of browsers) browser.show();
    folded = undefined;
  }
  addEventListener("beforeprint", expand);
  addEventListener("afterprint", restore);
  matchMedia("print").addEventListener("change", ({ matches }) => (matches ? expand() : restore()));
}

async function start() {
  keepFocus();
  document.querySelectorAll("figure").forEach(offerFigure);
  document.getElementById("copy").addEventListener("click", ({ target }) => {
    getSelection().selectAllChildren(document.getElementById("paste"));
    if (document.execCommand("copy")) target.textContent = "Copied";
  });

  const { text, members } = document.getElementById("packed").dataset;
  const data = JSON.parse(new TextDecoder().decode(await unpacked(text)));
  const sets = new GeneSets(data, await unpacked(members));
  const browsers = [];
  for (const box of document.querySelectorAll("[data-table]")) {
    const table = data.tables[box.dataset.table];
    const actions = box.querySelector(".actions");
    actions.append(button("Download table", () => saveTable(headingsOf(box).join(" "), table.columns)));
    if (box.matches(".heat")) actions.append(button("Save heat map", () => saveHeatMap(box)));
    if (box.matches(".browsable")) browsers.push(new Browser(box, table, sets));
  }
  if (data.sets.length === 1) document.querySelector("#table .opens")?.click();
  else document.querySelector("#table .actions")?.append(button("Download every set's genes", () => sets.save("members")));
  for (const [name, anchor] of sets.anchors) {
    if (sets.members.has(name)) document.getElementById(anchor).append(sets.details(name));
  }
  expandForPrint(browsers);
  document.body.classList.add("ready");
}

start().catch((error) => {
  for (const row of document.querySelectorAll("tr[hidden]")) row.hidden = false;
  throw error;
});
