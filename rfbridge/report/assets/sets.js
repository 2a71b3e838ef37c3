// The genes of every set, and whether the data hold them.

function append(map, key, value) {
  if (!map.has(key)) map.set(key, []);
  map.get(key).push(value);
}

class GeneSets {
  // The bytes are those of Packer.members.
  constructor({ sets, genes, found, complete, anchors }, bytes) {
    Object.assign(this, { genes, found, complete, anchors: new Map(anchors) });
    this.members = new Map(sets.map((name) => [name, []]));
    const lists = [...this.members.values()];
    const count = bytes.length / 4;
    for (let at = 0, cell = 0; at < count; at++) {
      cell += bytes[at] + 256 * (bytes[at + count] + 256 * (bytes[at + 2 * count] + 256 * bytes[at + 3 * count]));
      lists[Math.floor(cell / genes.length)].push(cell % genes.length);
    }
  }

  // For a gene's name in lower case: its proper name, whether the data hold it, and the sets that name it.
  lookUp(word) {
    if (!this.index) {
      this.index = new Map();
      this.genes.forEach((name, gene) => append(this.index, name.toLowerCase(), gene));
      this.holders = this.genes.map(() => []);
      for (const [name, members] of this.members) for (const gene of members) this.holders[gene].push(name);
    }
    const genes = this.index.get(word);
    return genes && {
      name: this.genes[genes[0]],
      found: genes.some((gene) => this.found[gene]),
      sets: new Set(genes.flatMap((gene) => this.holders[gene])),
    };
  }

  save(title, names = [...this.members.keys()]) {
    const genes = names.flatMap((name) => this.members.get(name));
    saveTable(title, [
      { heading: "pathway", cells: names.flatMap((name) => this.members.get(name).map(() => name)) },
      { heading: "gene", cells: genes.map((gene) => this.genes[gene]) },
      { heading: "found", cells: genes.map((gene) => (this.found[gene] ? "True" : "False")) },
    ]);
  }

  listing(name) {
    const members = this.members.get(name);
    const box = element("div", { className: "members" });
    for (const [found, className, words] of [[1, "found", "In the data"], [0, "missing", "Missing from the data analysed"]]) {
      const genes = members.filter((gene) => this.found[gene] === found).map((gene) => this.genes[gene]);
      const share = this.complete ? ` of ${members.length.toLocaleString("en")}` : "";
      const lead = `${words} (${genes.length.toLocaleString("en")}${share}): `;
      if (genes.length) box.append(element("p", {}, element("b", {}, lead), element("span", { className }, genes.join(", "))));
    }
    box.append(button("Download these genes", () => this.save(`${name} genes`, [name])));
    return box;
  }

  details(name) {
    const summary = element("summary", {}, `The set's ${counted(this.members.get(name).length, "gene")}`);
    return element("details", {}, summary, this.listing(name));
  }
}
