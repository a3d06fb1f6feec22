// What every chart shares: the data, the isolated cluster, the look, and saving.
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
// whenever its size or the isolated cluster changes. It returns the redraw.
function chart(element, options) {
  if (!element) return () => {};
  const instance = echarts.init(element, null, { devicePixelRatio: Math.max(2, devicePixelRatio) });
  const redraw = () =>
    instance.setOption(
      { animation: false, textStyle: { fontFamily: FONT, color: SOFT }, ...options(instance.getWidth(), instance.getHeight()) },
      { notMerge: true },
    );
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
  for (const card of $$(".profile")) card.classList.toggle("faded", !inFocus(+card.dataset.cluster));
  for (const [element, redraw] of redraws) if (!element.closest(".profile")) redraw();
}

function save(element) {
  const link = document.createElement("a");
  link.download = `${data.model}-${element.id}.png`;
  link.href = echarts.getInstanceByDom(element).getDataURL({ pixelRatio: 2, backgroundColor: "#fff" });
  link.click();
}

for (const chip of $$(".chip")) chip.onclick = () => isolate(+chip.dataset.cluster);
for (const button of $$(".save")) button.onclick = () => save(button.closest(".card").querySelector(".chart"));

function number(x, digits = 4) {
  const size = Math.abs(x);
  if (size !== 0 && (size < 1e-4 || size >= 1e15)) return x.toExponential(Math.min(digits, 3) - 1);
  return x.toLocaleString("en", size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
}

// valueText spells a value of an axis in the source's own terms.
function valueText(axis, value, digits = 7) {
  if (value === null) return "missing";
  if (axis.levels) return axis.levels[value];
  if (axis.time) return new Date(value * 1000).toJSON()?.replace(/T00:00:00.000Z|\.\d+Z/, "").replace("T", " ") ?? number(value);
  return number(value, digits);
}

function extent(values) {
  const known = values.filter((v) => v !== null);
  return known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
}

const shorten = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);

function axisStyle(name, more) {
  return {
    name: shorten(name, 48),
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

function describeRow(row) {
  const columns = axes.filter((axis) => axis.source).slice(0, 12);
  return [
    ...$$(`.thumbnails [data-row="${row}"]`).map((image) => image.cloneNode()),
    [data.key, points.keys[row]],
    ["cluster", clusters.get(points.cluster[row]).label + (points.outlier[row] ? " (outlier)" : "")],
    ...(points.copies[row] > 1 ? [["equal rows", number(points.copies[row])]] : []),
    ["confidence", points.confidence[row].toFixed(2)],
    ...columns.map((axis) => [axis.name, valueText(axis, axis.values[row])]),
  ];
}
