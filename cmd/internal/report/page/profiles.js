// A cluster's small charts: its rows over all rows, for each column that sets it apart.

const STRIP = 80; // The height of one column's chart.

// bins sorts an axis's values into labelled bars. Numbers are on the model's scale,
// from the first percentile to the last, or as far as the cluster's own go. The end bars take any beyond.
function bins(axis, members) {
  if (axis.levels) {
    const groups = Map.groupBy(members.filter((row) => axis.values[row] !== null), (row) => axis.values[row]);
    const common = [...groups.keys()].sort((a, b) => groups.get(b).length - groups.get(a).length);
    const levels = [...new Set([...common, ...axis.levels.keys()])].slice(0, 5).sort((a, b) => a - b);
    return { names: levels.map((level) => axis.levels[level]), labels: levels.map((level) => shorten(axis.levels[level], 40 / levels.length + 2)), of: (value) => levels.indexOf(value) };
  }
  const [all, own] = [allRows, members].map((rows) => rows.map((row) => axis.values[row]).filter((v) => v !== null).sort((a, b) => a - b));
  const bounds = [[all, 100], [own, 20]].flatMap(([sorted, parts]) => {
    const tail = Math.floor(sorted.length / parts);
    return [sorted[tail] ?? null, sorted.at(-1 - tail) ?? null];
  });
  const [least, most] = extent(bounds), count = Math.max(2, Math.min(28, new Set(all).size, Math.ceil(1.5 * Math.sqrt(all.length))));
  const starts = barStarts(axis, least, most, count), open = [all[0] < least, all.at(-1) > most], text = (value) => valueText(axis, value, 3);
  return {
    ends: [(open[0] ? "≤ " : "") + text(least), (open[1] ? "≥ " : "") + text(most)],
    middle: axis.knee && starts.length > 4 ? text(starts[starts.length >> 1]) : "",
    names: starts.map((start, i) => (i === 0 && open[0] ? `under ${text(starts[1] ?? most)}` : `from ${text(start)}`)),
    labels: starts.map(() => ""),
    of: (value) => Math.max(0, starts.findLastIndex((start) => start <= value)),
  };
}

// barStarts divides a range into at most count bars. Whole numbers start each bar, and on
// a plain scale each takes as many: other bars would alternate between full and empty.
function barStarts(axis, least, most, count) {
  const { step, knee } = axis;
  if (step && !knee) {
    const width = step * Math.ceil((most - least + step) / step / count);
    return Array.from({ length: Math.floor((most - least) / width) + 1 }, (_, i) => least + i * width);
  }
  const lo = scaled(axis, least), span = scaled(axis, most) - lo || 1;
  const starts = Array.from({ length: count }, (_, i) => (i ? unscaled(axis, lo + (span * i) / count) : least));
  return step ? [...new Set(starts.map(Math.ceil))] : starts;
}

// histogram adds to an axis's bins the rows of the source in each: all, and the cluster's own.
function histogram(axis, cluster) {
  const members = allRows.filter((row) => points.cluster[row] === cluster.id), bars = bins(axis, members);
  const [all, own] = [allRows, members].map((rows) => {
    const counts = bars.labels.map(() => 0);
    for (const row of rows) if (axis.values[row] !== null && bars.of(axis.values[row]) >= 0) counts[bars.of(axis.values[row])] += points.weights[row];
    return counts;
  });
  return { ...bars, all, own };
}

function profileTable(cluster) {
  const rows = cluster.traits.flatMap((index) => {
    const { names, own, all } = histogram(axes[index], cluster);
    return names.map((name, i) => [axes[index].name, name, number(Math.round(own[i])), number(Math.round(all[i]))]);
  });
  return [["column", "values", "here", "in all"], ...rows];
}

function profile(cluster) {
  const options = { grid: [], xAxis: [], yAxis: [], series: [], graphic: [] };
  const write = (text, where, style) =>
    options.graphic.push({ type: "text", silent: true, ...where, style: { text, fontFamily: FONT, fontSize: 11, fill: SOFT, ...style } });
  cluster.traits.forEach((index, i) => {
    const axis = axes[index], { labels, ends, middle, all, own } = histogram(axis, cluster), top = i * STRIP;
    write(shorten(axis.name, 40), { left: 0, top: top + 2 }, { fontSize: 12, fontWeight: 500, fill: INK });
    if (ends) {
      write(ends[0], { left: 0, top: top + 54 });
      write(middle, { left: "center", top: top + 54 });
      write(ends[1], { right: 0, top: top + 54 });
    }
    options.grid.push({ left: 0, right: 0, top: top + 20, height: 30, outerBoundsMode: "none" });
    options.xAxis.push(axisStyle("", { gridIndex: i, type: "category", data: labels, axisLabel: { interval: 0, margin: 4 } }));
    options.yAxis.push({ gridIndex: i, show: false, max: "dataMax" });
    const zoom = Math.max(1, Math.max(...all) / 3 / Math.max(1, ...own)); // A small cluster would not show.
    for (const [counts, color] of [[all, LINE], [own.map((count) => count * zoom), cluster.color]]) {
      options.series.push({
        type: "bar", xAxisIndex: i, yAxisIndex: i, data: counts, color, silent: true, barGap: "-100%", barCategoryGap: "12%",
      });
    }
  });
  return options;
}

// A model may have hundreds of clusters: those far down are drawn as they come near, or are printed.
const EAGER = 12;
const cards = $$(".profile .chart");
const clusterOf = (element) => clusters.get(+element.closest(".profile").dataset.cluster);
const drawCard = (element) => redraws.has(element) || chart(element, () => profile(clusterOf(element)), () => profileTable(clusterOf(element)));
const nearby = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearby.unobserve(target);
    drawCard(target);
  }
}, { rootMargin: "1200px" });

for (const element of cards) element.style.height = `${clusterOf(element).traits.length * STRIP - 12}px`;
cards.forEach((element, i) => (i < EAGER ? drawCard(element) : nearby.observe(element)));
addEventListener("beforeprint", () => cards.forEach(drawCard));
