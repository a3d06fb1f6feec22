// Where the rows of the previous version went.

chart($("#moves"), (width) => {
  const { before, after, flows } = data.moves;
  const labels = new Map();
  const nodes = (groups, side, position) =>
    groups.map((group) => {
      const name = `${side} ${group.id}`;
      labels.set(name, group.label);
      return { name, itemStyle: { color: inFocus(group.id) ? group.color : LINE }, label: { position } };
    });
  const margin = width < 500 ? 76 : 130;
  return {
    tooltip: tooltip(({ dataType, data: flow, name, value }) => [
      ...(dataType === "edge" ? [["from", labels.get(flow.source)], ["to", labels.get(flow.target)]] : [["cluster", labels.get(name)]]),
      ["rows", number(value)],
    ]),
    series: [{
      type: "sankey",
      left: margin, right: margin, top: 8, bottom: 8,
      nodeWidth: 10,
      nodeGap: Math.min(12, 120 / Math.max(before.length, after.length)),
      draggable: false,
      layoutIterations: 0,
      label: { color: INK, formatter: ({ name }) => shorten(labels.get(name), margin / 7) },
      lineStyle: { color: "source", opacity: 0.3 },
      data: [...nodes(before, "before", "left"), ...nodes(after, "after", "right")],
      links: flows.map(({ from, to, rows }) => ({ source: `before ${from}`, target: `after ${to}`, value: rows })),
    }],
  };
});
