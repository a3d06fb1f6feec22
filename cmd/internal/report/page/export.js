// A chart in other forms: as a table, which a keyboard can reach, and as a picture.

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// addTable puts the header and rows that table() returns under a chart, once they are
// asked for. It returns a function that brings them up to date.
function addTable(element, table) {
  const PAGE = 200;
  const box = make("div", { className: "scroll", tabIndex: 0 }), more = make("button", {}, "More rows");
  const details = make("details", {}, make("summary", {}, "Table"), box, more);
  let shown = PAGE;
  const fill = () => {
    if (!details.open) return;
    const [header, ...rows] = table(), line = (tag) => (cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
    box.replaceChildren(make("table", {}, make("thead", {}, line("th")(header)), make("tbody", {}, ...rows.slice(0, shown).map(line("td")))));
    more.hidden = rows.length <= shown;
  };
  details.ontoggle = fill;
  more.onclick = () => ((shown *= 2), fill());
  element.after(details);
  return fill;
}

// drawLegend writes the clusters in focus from a height down, and returns the height that it reaches.
function drawLegend(pen, shown, width, top) {
  const MOST = 40, ROW = 20;
  let x = 16, y = top;
  pen.font = `12px ${FONT}`;
  const items = shown.length > MOST ? [...shown.slice(0, MOST), { label: `and ${shown.length - MOST} more`, color: "#fff" }] : shown;
  for (const { label, color, symbol } of items) {
    const room = pen.measureText(label).width + 30;
    if (x > 16 && x + room > width) [x, y] = [16, y + ROW];
    pen.fillStyle = color;
    pen.fillText({ triangle: "▲", rect: "■", diamond: "◆" }[symbol] ?? "●", x, y);
    pen.fillStyle = INK;
    pen.fillText(label, x + 15, y);
    x += room;
  }
  return items.length ? y + ROW : top;
}

// save stores a chart under its title, with a legend if it is coloured by cluster.
function save(card) {
  const element = card.querySelector(".chart"), drawn = echarts.getInstanceByDom(element).renderToCanvas({ pixelRatio: 2 });
  const title = `${data.model}: ${(card.querySelector("h3") ?? card.closest("section").querySelector("h2")).textContent}`;
  const shown = element.matches("#scatter, #matrix, #network, #ours, #kmeans, #sizes") ? [...data.clusters, ...(element.id === "sizes" ? data.former : [])].filter((c) => inFocus(c.id)) : [];
  const canvas = make("canvas"), pen = canvas.getContext("2d"), width = drawn.width / 2 + 32, foot = drawn.height / 2 + 64;
  Object.assign(canvas, { width: 2 * width, height: 2 * drawLegend(pen, shown, width, foot) }); // This also clears it.
  pen.scale(2, 2);
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { fillStyle: INK, font: `600 15px ${FONT}` }).fillText(title, 16, 28, width - 32);
  pen.drawImage(drawn, 16, 44, drawn.width / 2, drawn.height / 2);
  drawLegend(pen, shown, width, foot);
  make("a", { download: `${data.model}-${element.id}.png`, href: canvas.toDataURL() }).click();
}

for (const button of $$(".save")) button.onclick = () => save(button.closest(".card"));
