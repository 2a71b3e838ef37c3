"use strict";

// Every row is in the page, and all but those on view are hidden, so that long tables cost no layout.
function browse(box) {
  const body = box.querySelector("tbody");
  const search = box.querySelector("input");
  const more = box.querySelector(".more");
  const headings = [...box.querySelectorAll("th")];
  const original = [...body.rows].map((row) => ({
    row,
    text: [...row.querySelectorAll(".text")].map((cell) => cell.textContent).join("\t").toLowerCase(),
    keywords: ` ${row.dataset.keywords ?? ""} `.toLowerCase(),
  }));
  let ordered = original;
  let limit = Number(box.dataset.rows);

  function show() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = ordered.filter((item) =>
      words.every((word) => item.text.includes(word) || item.keywords.includes(` ${word} `)));
    const shown = found.slice(0, limit).map((item) => item.row);
    for (const row of shown) row.hidden = false;
    body.replaceChildren(...shown);
    more.hidden = found.length <= limit;
    box.querySelector("output").value = `${shown.length.toLocaleString("en")} of ${found.length.toLocaleString("en")}`;
  }

  function sort(heading, column) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const numeric = heading.classList.contains("number");
    const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const keyed = original.map((item) => {
      const text = item.row.cells[column].textContent.trim();
      return { item, empty: !text, key: numeric ? Number(text.replaceAll(",", "").replace("inf", "Infinity")) : text };
    });
    ordered = keyed.sort((a, b) => a.empty - b.empty || sign * compare(a.key, b.key)).map(({ item }) => item);
    show();
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => sort(heading, column)));
  search.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit = Math.min(limit * 5, limit + 1000);
    show();
  });
  show();
}

function offerToSave(figure) {
  const svg = figure.querySelector("svg");
  if (!svg) return;
  const button = Object.assign(document.createElement("button"), { className: "save", textContent: "Save SVG" });
  button.addEventListener("click", () => {
    const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
    const names = [figure.closest("article")?.querySelector("h3"), figure.querySelector("h4")];
    const download = `${names.map((name) => name?.textContent ?? "").join(" ").trim().slice(-120)}.svg`;
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download }).click();
  });
  figure.append(button);
}

document.querySelectorAll(".browsable").forEach(browse);
document.querySelectorAll("figure").forEach(offerToSave);
document.getElementById("copy").addEventListener("click", (event) => {
  getSelection().selectAllChildren(document.getElementById("paste"));
  if (document.execCommand("copy")) event.target.textContent = "Copied";
});
