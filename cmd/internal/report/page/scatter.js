// The rows as dots on two axes: the main view and the comparison with k-means.

const view = { x: data.view[0], y: data.view[1], z: data.view[2], space: false };

// place is a row's position on an axis. Rows of one category are spread out,
// each always by the same amount, so that they do not hide one another.
function place(index, row) {
  const axis = axes[index], value = axis.values[row];
  if (value === null || !axis.levels) return value;
  const noise = Math.abs(Math.sin((row + 1) * (12.9898 + index)) * 43758.5453) % 1;
  return value + 0.6 * (noise - 0.5);
}

function plotAxis(index) {
  const axis = axes[index];
  if (!axis.levels) {
    const formatter = (value) => valueText(axis, value, 9).slice(0, axis.time ? 16 : undefined);
    return axisStyle(axis.name, { scale: true, axisLabel: { formatter } });
  }
  const formatter = (value) => shorten(axis.levels[value] ?? "", 14);
  const everyLevel = axis.levels.length <= 24 ? { maxInterval: 1 } : {};
  return axisStyle(axis.name, { min: -1, max: axis.levels.length, minInterval: 1, ...everyLevel, axisLabel: { formatter } });
}

// dots makes a series for each group of rows, and one of rings for its outliers.
// position gives a row's [x, y], or null to leave it out.
function dots(width, position, { groupOf = points.cluster, outliers = points.outlier, large = false }) {
  const size = Math.max(3.5, Math.min(11, (0.3 * width) / Math.sqrt(allRows.length)));
  const series = new Map();
  for (const row of allRows) {
    const at = position(row);
    if (!at) continue;
    const group = clusters.get(groupOf[row]), ring = !!outliers[row], focus = inFocus(points.cluster[row]);
    const id = `${group.id} ${ring} ${focus}`, color = focus ? group.color : LINE;
    if (!series.has(id)) {
      series.set(id, {
        type: "scatter",
        data: [],
        large: large && !ring,
        largeThreshold: 200,
        progressive: 0,
        silent: !focus,
        z: focus ? 3 : 2,
        symbol: group.symbol,
        symbolSize: ring ? size + 3 : size,
        itemStyle: ring ? { color: "#fff", borderColor: color, borderWidth: 1.5, opacity: 1 } : { color, opacity: 0.8 },
      });
    }
    series.get(id).data.push([...at, row]);
  }
  return [...series.values()];
}

// margin narrows a wide chart whose axes span about the same, so that a circle stays round.
function margin(width, height) {
  const [x, y] = [axes[view.x], axes[view.y]];
  const span = (axis) => extent(axis.values).reduce((lo, hi) => hi - lo);
  const ratio = span(x) / span(y), alike = !x.levels && !y.levels && ratio > 0.6 && ratio < 2;
  return alike ? Math.max(0, (width - 1.1 * height * ratio) / 2) : 0;
}

function plane(width, height, grouping) {
  const position = (row) => {
    const at = [place(view.x, row), place(view.y, row)];
    return at.includes(null) ? null : at;
  };
  const side = margin(width, height);
  return {
    grid: { left: 8 + side, right: 16 + side, top: 12, bottom: 8 },
    xAxis: plotAxis(view.x),
    yAxis: plotAxis(view.y),
    tooltip: tooltip((item) => describeRow(item.value[2])),
    series: dots(width - 2 * side, position, grouping),
  };
}

const drawComparison = [
  chart($("#ours"), (width, height) => plane(width, height, {})),
  chart($("#kmeans"), (width, height) => plane(width, height, { groupOf: data.kmeans.clusters, outliers: [] })),
];
