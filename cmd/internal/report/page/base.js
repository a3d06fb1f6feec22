// What every chart shares: the data, the isolated cluster, and the look.
// Users' text enters the page through textContent or a canvas, never as markup.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

const data = JSON.parse($("#data").textContent);
const { points, axes } = data;
const clusters = new Map(data.clusters.map((c) => [c.id, c]));
const allRows = points.keys.map((_, row) => row);

const INK = "#1b2330", SOFT = "#5a6577", LINE = "#e2e6ec", FAINT = "#eef1f4", GREY = "#c5ccd6";
const FONT = getComputedStyle(document.body).fontFamily;

let isolated = null; // The id of the one cluster in colour, or null for all.
const inFocus = (id) => isolated === null || isolated === id;
const colorOf = (id) => (inFocus(id) ? clusters.get(id).color : LINE);

const redraws = new Map();

// chart draws options(width, height) in an element, if the page has it, now and
// whenever its size or the isolated cluster changes, with table() under it. It returns the redraw.
function chart(element, options, table) {
  if (!element) return () => {};
  const instance = echarts.init(element, null, { devicePixelRatio: Math.max(2, devicePixelRatio) });
  const fillTable = addTable(element, table);
  const redraw = () => {
    fillTable();
    instance.setOption(
      { animation: false, textStyle: { fontFamily: FONT, color: SOFT }, ...options(instance.getWidth(), instance.getHeight()) },
      { notMerge: true },
    );
  };
  redraws.set(element, redraw);
  redraw();
  new ResizeObserver(() => {
    if (element.clientWidth === instance.getWidth() && element.clientHeight === instance.getHeight()) return;
    instance.resize();
    redraw();
  }).observe(element);
  return redraw;
}

function isolate(id) {
  isolated = id === isolated ? null : id;
  for (const chip of $$(".chip")) chip.setAttribute("aria-pressed", +chip.dataset.cluster === isolated);
  $("#all").setAttribute("aria-pressed", isolated === null);
  for (const row of $$("tr[data-cluster]")) row.hidden = !inFocus(+row.dataset.cluster);
  for (const card of $$(".profile")) card.classList.toggle("faded", !inFocus(+card.dataset.cluster));
  for (const [element, redraw] of redraws) if (!element.closest(".profile")) redraw();
}

for (const chip of $$(".chip")) chip.onclick = () => isolate(+chip.dataset.cluster);
$("#all").onclick = () => isolate(null);
addEventListener("keydown", (event) => event.key === "Escape" && isolate(null));

function axisStyle(name, more) {
  return {
    name: shorten(name, innerWidth < 640 ? 32 : 48),
    nameLocation: "middle",
    nameGap: 30,
    nameTextStyle: { color: INK, fontWeight: 500 },
    axisLine: { show: false },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: FAINT } },
    ...more,
    axisLabel: { color: SOFT, fontSize: 11, hideOverlap: true, ...more?.axisLabel },
  };
}

// tooltip shows the [label, text] pairs, and any image, that describe(item) returns.
function tooltip(describe) {
  return {
    confine: true,
    borderColor: LINE,
    transitionDuration: 0,
    textStyle: { fontFamily: FONT, color: INK },
    formatter(item) {
      const box = Object.assign(document.createElement("div"), { className: "tip" });
      for (const part of describe(item).flat()) {
        box.append(part instanceof Image ? part : Object.assign(document.createElement("span"), { textContent: part }));
      }
      return box;
    },
  };
}
