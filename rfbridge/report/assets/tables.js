// A table that can be searched, sorted and opened. Only the rows on view are in the document.

const SEARCHED_FROM = 8;

class Browser {
  constructor(box, table, sets) {
    Object.assign(this, { table, sets, search: new Search(table, sets), made: new Map(), opened: new Map() });
    this.body = box.querySelector("tbody");
    this.limit = Number(box.dataset.rows);
    this.headings = [...box.querySelectorAll("th")];
    this.headings.forEach((heading, column) => heading.addEventListener("click", () => this.sort(column)));

    const placeholder = this.search.pathways ? "A name, or genes: BAX, MDM2" : "Search";
    this.input = element("input", { type: "search", placeholder, oninput: () => this.find(false) });
    this.input.setAttribute("aria-label", "Search this table");
    this.count = element("output");
    this.hint = element("p", { className: "hint" });
    this.hint.setAttribute("aria-live", "polite");
    if (this.search.rows.length >= (box.closest("#table") ? 2 : SEARCHED_FROM)) {
      box.querySelector(".scroll").before(element("div", { className: "controls" }, this.input, this.count), this.hint);
    }
    this.more = button("Show more", () => this.showMore(), "more");
    box.querySelector(".actions").prepend(this.more);
    this.find(false);
  }

  find(byText) {
    this.found = this.search.find(this.input.value, byText);
    this.hint.replaceChildren(this.found.sentences.join(" "));
    if (this.found.genes.length) {
      this.hint.append(" ", button("Match these letters in names instead", () => {
        this.find(true);
        this.input.focus();
      }));
    }
    this.show();
  }

  sort(column) {
    const sign = this.headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const { style, cells } = this.table.columns[column];
    const numeric = style === "number";
    const keys = numeric ? cells.map((cell) => Number(cell.replaceAll(",", "").replace("inf", "Infinity"))) : cells;
    const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    this.order = (a, b) => !cells[a] - !cells[b] || sign * compare(keys[a], keys[b]) || a - b;
    this.show();
  }

  show(limit = this.limit) {
    const rows = this.order ? [...this.found.rows].sort(this.order) : this.found.rows;
    this.shown = rows.slice(0, limit);
    const lines = document.createDocumentFragment();
    for (const row of this.shown) {
      const line = this.line(row);
      const genes = this.found.holds.get(row)?.map(({ name, found }) => (found ? name : `${name} (missing)`));
      const cell = line.querySelector(".pathway");
      if (genes) cell?.setAttribute("data-holds", genes.join(", "));
      else cell?.removeAttribute("data-holds");
      lines.append(line, ...(this.opened.has(row) ? [this.opened.get(row)] : []));
    }
    this.body.replaceChildren(lines);
    this.more.hidden = rows.length <= limit;
    this.count.value = `${this.shown.length.toLocaleString("en")} of ${counted(rows.length, "row")}`;
  }

  showMore() {
    const before = this.shown.length;
    this.limit = Math.min(this.limit * 5, this.limit + 1000);
    this.show();
    const first = this.line(this.shown[before]);
    (first.querySelector("a, button") ?? Object.assign(first, { tabIndex: -1 })).focus();
  }

  showForPrint() {
    this.show(Math.max(this.limit, this.table.printed ?? Infinity));
  }

  line(row) {
    if (this.made.has(row)) return this.made.get(row);
    const line = element("tr");
    for (const { style, cells } of this.table.columns) {
      const className = style === "number" ? "" : style || "text";
      line.append(element("td", { className }, style === "pathway" ? this.name(cells[row]) : cells[row]));
    }
    if (this.sets.members.has(this.search.pathways?.[row])) {
      line.className = "opens";
      line.onclick = ({ target }) => {
        const selecting = !target.closest("button") && !getSelection().isCollapsed;
        if (!target.closest("a") && !selecting) this.toggle(row);
      };
    }
    this.made.set(row, line);
    return line;
  }

  // A pathway with a section leads there, and any other opens its genes in place.
  name(pathway) {
    const folding = pathway.split("_").flatMap((part, at) => (at ? ["_", element("wbr"), part] : [part]));
    if (this.sets.anchors.has(pathway)) {
      return element("a", { href: `#${this.sets.anchors.get(pathway)}`, ariaLabel: pathway }, ...folding);
    }
    if (!this.sets.members.has(pathway)) return pathway;
    const opener = element("button", { type: "button", ariaLabel: pathway }, ...folding);
    opener.setAttribute("aria-expanded", "false");
    return opener;
  }

  toggle(row) {
    const line = this.line(row);
    this.opened.get(row)?.remove();
    if (!this.opened.delete(row)) {
      const cell = element("td", { colSpan: line.cells.length }, this.sets.listing(this.search.pathways[row]));
      this.opened.set(row, element("tr", { className: "opened" }, cell));
      line.after(this.opened.get(row));
    }
    line.querySelector("button")?.setAttribute("aria-expanded", this.opened.has(row));
  }
}
