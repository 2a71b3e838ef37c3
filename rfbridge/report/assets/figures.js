// Save a figure or a heat map as an SVG file with its title.

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Characters that XML forbids would make the file unreadable.
function lettering(text, x, y, more = {}) {
  const style = { "font-family": "DejaVu Sans, Verdana, sans-serif", "font-size": 8, fill: "#22303c" };
  return shape("text", { x, y, ...style, ...more }, text.replace(/[\x00-\x1f\ufffe\uffff]/g, " "));
}

function saveFigure(headings, drawing, width, height) {
  const letters = Math.floor((width - 12) / 7);
  const fold = new RegExp(`.{1,${letters}}$|.{1,${letters - 1}}[ _]|.{1,${letters}}`, "gsu");
  const lines = headings.flatMap((heading) => heading.match(fold) ?? []);
  const top = 12 * lines.length + 10;
  const svg = shape(
    "svg",
    { width: `${width}pt`, height: `${top + height}pt`, viewBox: `0 0 ${width} ${top + height}` },
    shape("title", {}, lettering(headings.join(": "), 0, 0).textContent),
    shape("rect", { width, height: top + height, fill: "#fff" }),
    ...lines.map((line, at) => lettering(line, 6, 14 + 12 * at, { "font-size": 9, "font-weight": "bold" })),
    shape("g", { transform: `translate(0 ${top})` }, ...drawing),
  );
  save(headings.join(" "), "svg", new XMLSerializer().serializeToString(svg), "image/svg+xml");
}

function offerFigure(figure) {
  const svg = figure.querySelector("svg");
  if (!svg) return;
  figure.append(button("Save SVG", () => {
    const copy = svg.cloneNode(true);
    for (const link of copy.querySelectorAll("a")) link.replaceWith(...link.childNodes);
    saveFigure(headingsOf(figure), [...copy.childNodes], svg.viewBox.baseVal.width, svg.viewBox.baseVal.height);
  }, "small save"));
}

function strip(image, x, y, width, height) {
  const made = shape("image", { x, y, width, height, preserveAspectRatio: "none", style: "image-rendering:optimizeSpeed;image-rendering:pixelated" });
  made.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", image.src);
  return made;
}

function saveHeatMap(box) {
  const genes = [...box.querySelectorAll("td.gene")].map((cell) => cell.textContent);
  const left = 14 + 6 * Math.max(...genes.map((gene) => gene.length));
  const width = 340;
  const drawing = [];
  let [x, y] = [left, 2];
  for (const swatch of box.querySelectorAll("th.strip span")) {
    const room = 20 + 5.5 * swatch.textContent.length;
    if (x + room > left + width) [x, y] = [left, y + 11];
    drawing.push(shape("rect", { x, y, width: 7, height: 7, fill: swatch.firstChild.style.backgroundColor }));
    drawing.push(lettering(swatch.textContent, x + 10, y + 7));
    x += room;
  }
  drawing.push(strip(box.querySelector("th.strip img"), left, y + 12, width, 6));
  y += 21;
  box.querySelectorAll("td.strip img").forEach((image, row) => {
    drawing.push(lettering(genes[row], left - 5, y + 10, { "text-anchor": "end" }), strip(image, left, y, width, 13));
    y += 14;
  });
  const [low, scale, high] = box.querySelector(".scale").children;
  drawing.push(
    lettering("Samples, in order of outcome", left, y + 13),
    lettering(low.textContent, left + width - 104, y + 13, { "text-anchor": "end" }),
    strip(scale, left + width - 100, y + 6, 60, 8),
    lettering(high.textContent, left + width - 36, y + 13),
  );
  saveFigure(headingsOf(box), drawing, left + width + 8, y + 22);
}
