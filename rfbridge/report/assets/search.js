// Find a table's rows. A gene is matched by its whole name, and any other word by a part of a row's text.

class Search {
  constructor({ columns, keywords }, sets) {
    Object.assign(this, { columns, keywords, sets });
    this.pathways = columns.find(({ style }) => style === "pathway")?.cells;
    this.rows = columns[0].cells.map((_, row) => row);
  }

  prepare() {
    const worded = this.columns.filter(({ style }) => style !== "number");
    this.texts = this.rows.map((row) => worded.map(({ cells }) => cells[row]).join("\t").toLowerCase());
    this.genes = this.columns.find(({ style }) => style === "gene")?.cells;
    this.exact = new Map();
    this.genes?.forEach((gene, row) => append(this.exact, gene.toLowerCase(), row));
    this.keywords.forEach((words, row) => words.toLowerCase().split(" ").forEach((word) => append(this.exact, word, row)));
  }

  gene(word) {
    const named = this.sets.lookUp(word);
    const rows = this.exact.get(word);
    if (rows) return { name: this.genes?.[rows[0]] ?? word, found: true, rows };
    if (named && this.pathways) return { ...named, rows: this.rows.filter((row) => named.sets.has(this.pathways[row])) };
    return named && this.genes && { ...named, rows: [] };
  }

  // The words of a query. A gene's name may itself have a space or a comma in it.
  words(query) {
    const split = (text, marks) => (this.gene(text) ? [text] : text.split(marks).map((part) => part.trim()));
    const parts = split(query.trim().toLowerCase(), /[,;]/).flatMap((part) => split(part, /\s+/));
    return [...new Set(parts.filter(Boolean))];
  }

  // The rows that match, the genes that each holds, and sentences about the query.
  find(query, byText) {
    if (!query.trim()) return { rows: this.rows, holds: new Map(), genes: [], sentences: [] };
    if (!this.texts) this.prepare();
    const words = this.words(query);
    const known = words.map((word) => (byText ? undefined : this.gene(word)));
    const genes = known.filter(Boolean);
    let others = words.filter((_, at) => !known[at]);
    // In a list of genes, a word that is no gene must not hide the sets of the others.
    const listed = genes.length && /[,;]/.test(query);
    const unknown = others.filter((word) => listed || !this.texts.some((text) => text.includes(word)));
    if (genes.length) others = others.filter((word) => !unknown.includes(word));
    const holds = new Map();
    for (const gene of genes) for (const row of gene.rows) append(holds, row, gene);
    const rows = this.rows.filter((row) => (!genes.length || holds.has(row)) && others.every((word) => this.texts[row].includes(word)));
    if (genes.length > 1) rows.sort((a, b) => holds.get(b).length - holds.get(a).length);
    return { rows, holds, genes, sentences: this.describe(genes, unknown, rows.map((row) => holds.get(row))) };
  }

  describe(genes, unknown, held) {
    const names = (some) => some.map(({ name }) => name).join(", ");
    const sentences = [];
    if (this.pathways && genes.length) {
      const all = held.filter((own) => own.length === genes.length).length.toLocaleString("en");
      sentences.push(genes.length === 1
        ? `Showing the sets that name the gene ${names(genes)}.`
        : `Showing the sets that name any of these ${genes.length} genes. Rows with all of them: ${all}.`);
    }
    const absent = genes.filter(({ found }) => !found);
    if (absent.length) sentences.push(`Named in the gene sets, but missing from the data analysed: ${names(absent)}.`);
    const where = this.pathways && genes.length ? "No analysed set has the gene" : "Nothing here matches";
    if (unknown.length) sentences.push(`${where} ${unknown.map((word) => `“${word}”`).join(", ")}.`);
    return sentences;
  }
}
