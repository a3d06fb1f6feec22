// Where the rows of the previous version went, and how the clusters have grown.

// flowsToDraw are those of the isolated cluster or, where many would smear, the largest changes.
function flowsToDraw() {
  const MOST = 25, { before, after } = data.moves;
  let flows = data.moves.flows.filter(({ from, to }) => inFocus(from) || inFocus(to)), note = "";
  if (isolated === null && Math.max(before.length, after.length) > MOST) {
    flows = flows.filter(({ from, to }) => from !== to);
    note = "Rows that stayed are not drawn. ";
  }
  const most = note || isolated !== null ? MOST : Infinity;
  if (flows.length > most) note += `These are the ${most} largest of ${number(flows.length)} flows: see the table, or choose a cluster.`;
  $("#moves-note").textContent = note;
  return flows.slice(0, most);
}

function movesTable() {
  const { before, after, flows } = data.moves, label = (groups, id) => groups.find((group) => group.id === id).label;
  const shown = flows.filter(({ from, to }) => inFocus(from) || inFocus(to));
  return [["from", "to", "rows"], ...shown.map(({ from, to, rows }) => [label(before, from), label(after, to), number(rows)])];
}

chart($("#moves"), (width) => {
  const flows = flowsToDraw();
  const before = data.moves.before.filter(({ id }) => flows.some(({ from }) => from === id));
  const after = data.moves.after.filter(({ id }) => flows.some(({ to }) => to === id));
  const labels = new Map();
  const nodes = (groups, side, position) =>
    groups.map((group) => {
      const name = `${side} ${group.id}`;
      labels.set(name, group.label);
      return { name, itemStyle: { color: group.color }, label: { position } };
    });
  const margin = width < 500 ? 84 : 130;
  return {
    tooltip: tooltip(({ dataType, data: flow, name, value }) => [
      ...(dataType === "edge" ? [["from", labels.get(flow.source)], ["to", labels.get(flow.target)]] : [["cluster", labels.get(name)]]),
      ["rows", number(value)],
    ]),
    series: [{
      type: "sankey",
      left: margin, right: margin, top: 8, bottom: 8,
      nodeWidth: 10,
      nodeGap: Math.min(12, 220 / Math.max(1, before.length, after.length)),
      draggable: false,
      layoutIterations: 0,
      label: { color: INK, fontSize: 11, formatter: ({ name }) => shorten(labels.get(name), margin / 6) },
      lineStyle: { color: "source", opacity: 0.3 },
      data: [...nodes(before, "before", "left"), ...nodes(after, "after", "right")],
      links: flows.map(({ from, to, rows }) => ({ source: `before ${from}`, target: `after ${to}`, value: rows })),
    }],
  };
}, movesTable);

const versions = Object.keys(data.sizes ?? {}), everClusters = [...data.clusters, ...data.former];

chart($("#sizes"), () => ({
  grid: { left: 8, right: 16, top: 12, bottom: 8 },
  xAxis: axisStyle("version", { type: "category", data: versions, splitLine: { show: false } }),
  yAxis: axisStyle("rows", { axisLabel: { formatter: (value) => number(value) } }),
  tooltip: tooltip((item) => [["cluster", item.seriesName], ["version", item.name], ["rows", number(item.value)]]),
  series: everClusters.map(({ id, label, symbol, color }) => ({
    type: "line", name: label, symbol, symbolSize: 6, color: inFocus(id) ? color : LINE, z: inFocus(id) ? 3 : 2,
    data: versions.map((version) => data.sizes[version][id] ?? null),
  })),
}), () => {
  const shown = everClusters.filter(({ id }) => inFocus(id));
  const line = (version) => [version, ...shown.map(({ id }) => data.sizes[version][id]?.toLocaleString("en") ?? "")];
  return [["version", ...shown.map(({ label }) => label)], ...versions.map(line)];
});
