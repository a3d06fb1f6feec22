// The rows as dots on two axes: the main view and the comparison with k-means.

const view = { x: data.view[0], y: data.view[1], z: data.view[2], space: false };

// place is a row's position on an axis. Rows of one category, or of one of a few
// whole numbers, are spread out, each always by the same amount, so that they do not hide one another.
function place(index, row) {
  const axis = axes[index], value = axis.values[row];
  if (value === null) return null;
  if (!axis.levels && !axis.coarse) return scaled(axis, value);
  const noise = Math.abs(Math.sin((row + 1) * (12.9898 + index)) * 43758.5453) % 1;
  return scaled(axis, value + 0.6 * (axis.step ?? 1) * (noise - 0.5));
}

// compressedAxis marks round values on the model's own scale, which is logarithmic above the knee.
function compressedAxis(index) {
  const axis = axes[index], ends = extent(axis.values);
  const [min, max] = extent(allRows.map((row) => place(index, row))).map((at, i) => at + (i ? 0.1 : -0.1));
  const marks = [0];
  for (let power = 10 ** Math.floor(Math.log10(axis.knee)); power <= Math.max(-ends[0], ends[1]); power *= 10) {
    for (const m of max - min > 6 ? [1] : [1, 2, 5]) if (m * power >= axis.knee / 2) marks.push(m * power, -m * power);
  }
  const customValues = marks.map((value) => scaled(axis, value)).filter((at) => at >= min && at <= max).sort((a, b) => a - b);
  const formatter = (at) => number(+unscaled(axis, at).toPrecision(2));
  return axisStyle(`${axis.name} (compressed)`, { min, max, axisTick: { show: false, customValues }, axisLabel: { customValues, formatter } });
}

function plotAxis(index) {
  const axis = axes[index];
  if (axis.knee) return compressedAxis(index);
  if (!axis.levels) {
    const formatter = (value) => valueText(axis, value, 9).slice(0, axis.clock ? 5 : axis.time ? 16 : undefined);
    return axisStyle(axis.name, { scale: true, minInterval: axis.step, axisLabel: { formatter } });
  }
  const formatter = (value) => shorten(axis.levels[value] ?? "", 14);
  const everyLevel = axis.levels.length <= 24 ? { maxInterval: 1 } : {};
  return axisStyle(axis.name, { min: -1, max: axis.levels.length, minInterval: 1, ...everyLevel, axisLabel: { formatter } });
}

// dots makes a series for each group of rows, and one of rings for its outliers.
// position gives a row's [x, y], or null to leave it out. The groups take turns
// in a few layers, the smallest last, so that none is drawn wholly under another.
function dots(width, position, { groupOf = points.cluster, outliers = points.outlier, large = false }) {
  const size = Math.max(3.5, Math.min(11, (0.3 * width) / Math.sqrt(allRows.length)));
  const series = new Map(), layers = Math.ceil(40 / Math.max(5, clusters.size));
  const sizes = Map.groupBy(allRows, (row) => groupOf[row]);
  for (const row of allRows) {
    const at = position(row);
    if (!at) continue;
    const group = clusters.get(groupOf[row]), ring = !!outliers[row], focus = inFocus(points.cluster[row]);
    const layer = ring ? layers : row % layers, id = `${group.id} ${layer} ${focus}`, color = focus ? group.color : LINE;
    if (!series.has(id)) {
      series.set(id, {
        type: "scatter",
        data: [],
        large: large && !ring,
        largeThreshold: 20,
        progressive: 0,
        silent: !focus,
        z: focus ? 4 + layer - sizes.get(group.id).length / allRows.length : 2,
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
  const ratio = span(x) / span(y), alike = [x, y].every((axis) => !axis.levels && !axis.knee) && ratio > 0.6 && ratio < 2;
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

// rowsTable lists some rows, if they are in focus, with their values.
function rowsTable(rows) {
  const columns = tellingColumns();
  return [
    [data.key, "cluster", "confidence", ...columns.map((axis) => axis.name)],
    ...rows.filter((row) => inFocus(points.cluster[row])).map((row) => [
      points.keys[row], clusterText(row), points.confidence[row].toFixed(2), ...columns.map((axis) => valueText(axis, axis.values[row])),
    ]),
  ];
}

function overlapTable() {
  const cells = Map.groupBy(allRows.filter((row) => inFocus(points.cluster[row])), (row) => `${points.cluster[row]} ${data.kmeans.clusters[row]}`);
  const line = (rows) => [
    clusters.get(points.cluster[rows[0]]).label, clusters.get(data.kmeans.clusters[rows[0]]).label,
    number(Math.round(rows.reduce((sum, row) => sum + points.weights[row], 0))),
  ];
  return [["this model", "k-means", "rows"], ...[...cells.values()].map(line).sort()];
}

const drawComparison = [
  chart($("#ours"), (width, height) => plane(width, height, {}), () => rowsTable(allRows)),
  chart($("#kmeans"), (width, height) => plane(width, height, { groupOf: data.kmeans.clusters, outliers: [] }), overlapTable),
];
