// A cluster's small charts: its rows over all rows, for each column that sets it apart.

const STRIP = 80; // The height of one column's chart.

// bins sorts an axis's values into labelled bars. Numbers beyond the first and
// last percentile fall into the end bars.
function bins(axis, members) {
  if (axis.levels) {
    const groups = Map.groupBy(members.filter((row) => axis.values[row] !== null), (row) => axis.values[row]);
    const common = [...groups.keys()].sort((a, b) => groups.get(b).length - groups.get(a).length);
    const levels = [...new Set([...common, ...axis.levels.keys()])].slice(0, 5).sort((a, b) => a - b);
    return { labels: levels.map((level) => shorten(axis.levels[level], 40 / levels.length + 2)), of: (value) => levels.indexOf(value) };
  }
  const sorted = axis.values.filter((v) => v !== null).sort((a, b) => a - b);
  const tail = Math.floor(sorted.length / 100), lo = sorted[tail] ?? 0, hi = sorted.at(-1 - tail) ?? 0;
  const count = Math.max(2, Math.min(28, new Set(sorted).size, Math.ceil(1.5 * Math.sqrt(sorted.length))));
  return {
    ends: [lo, hi].map((value) => valueText(axis, value, 3)),
    labels: Array(count).fill(""),
    of: (value) => Math.max(0, Math.min(count - 1, Math.floor(((value - lo) / (hi - lo || 1)) * count))),
  };
}

function profile(cluster) {
  const members = allRows.filter((row) => points.cluster[row] === cluster.id);
  const options = { grid: [], xAxis: [], yAxis: [], series: [], graphic: [] };
  const write = (text, where, style) =>
    options.graphic.push({ type: "text", silent: true, ...where, style: { text, fontFamily: FONT, fontSize: 11, fill: SOFT, ...style } });
  cluster.traits.forEach((index, i) => {
    const axis = axes[index], { labels, ends, of } = bins(axis, members), top = i * STRIP;
    write(shorten(axis.name, 40), { left: 0, top: top + 2 }, { fontSize: 12, fontWeight: 500, fill: INK });
    if (ends) {
      write(ends[0], { left: 0, top: top + 54 });
      write(ends[1], { right: 0, top: top + 54 });
    }
    options.grid.push({ left: 0, right: 0, top: top + 20, height: 30, outerBoundsMode: "none" });
    options.xAxis.push(axisStyle("", { gridIndex: i, type: "category", data: labels, axisLabel: { interval: 0, margin: 4 } }));
    options.yAxis.push({ gridIndex: i, show: false, max: "dataMax" });
    const [all, own] = [allRows, members].map((rows) => {
      const counts = labels.map(() => 0);
      for (const row of rows) if (axis.values[row] !== null && of(axis.values[row]) >= 0) counts[of(axis.values[row])] += points.copies[row];
      return counts;
    });
    const zoom = Math.max(1, Math.max(...all) / 3 / Math.max(1, ...own)); // A small cluster would not show.
    for (const [counts, color] of [[all, LINE], [own.map((count) => count * zoom), cluster.color]]) {
      options.series.push({
        type: "bar", xAxisIndex: i, yAxisIndex: i, data: counts, color, silent: true, barGap: "-100%", barCategoryGap: "12%",
      });
    }
  });
  return options;
}

// A model may have hundreds of clusters: those far down are drawn as they come near.
const EAGER = 12;
const cards = $$(".profile .chart");
const clusterOf = (element) => clusters.get(+element.closest(".profile").dataset.cluster);
const drawCard = (element) => chart(element, () => profile(clusterOf(element)));
const nearby = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearby.unobserve(target);
    drawCard(target);
  }
}, { rootMargin: "1200px" });

for (const element of cards) element.style.height = `${clusterOf(element).traits.length * STRIP - 12}px`;
cards.forEach((element, i) => (i < EAGER ? drawCard(element) : nearby.observe(element)));
