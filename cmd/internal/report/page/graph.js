// The similarities between rows, as a matrix and as a network.

const BAND = 10; // Room for the strips of cluster colour beside the matrix.

function matrixFrame(width, height) {
  const side = Math.min(width, height) - BAND;
  return { side, left: Math.round((width - side + BAND) / 2), top: BAND };
}

// matrixPicture paints each cell as a block of pixels, so that scaling it keeps edges sharp.
function matrixPicture(rows, cells) {
  const n = rows.length, block = Math.ceil(600 / n);
  const canvas = Object.assign(document.createElement("canvas"), { width: n * block, height: n * block });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#16324f";
  rows.forEach((a, i) =>
    rows.forEach((b, j) => {
      const focus = inFocus(points.cluster[a]) || inFocus(points.cluster[b]);
      pen.globalAlpha = (cells.charCodeAt(i * n + j) / 255) * (focus ? 1 : 0.12);
      if (pen.globalAlpha > 0) pen.fillRect(j * block, i * block, block, block);
    }),
  );
  return canvas;
}

if (data.matrix) {
  const { rows } = data.matrix, cells = atob(data.matrix.cells), element = $("#matrix");
  const measure = data.given ? "similarity" : "distance";
  const valueAt = (i, j, value = data.cells[i * rows.length + j]) => (value === null ? "none, or too small to keep" : number(value));
  const table = () => [
    [data.key, data.key, measure],
    ...rows.flatMap((a, i) => (inFocus(points.cluster[a]) ? rows.slice(i).map((b, j) => [points.keys[a], points.keys[b], valueAt(i, i + j)]) : [])),
  ];
  chart(element, (width, height) => {
    const { side, left, top } = matrixFrame(width, height), cell = side / rows.length;
    const box = (x, y, w, h, fill) => ({ type: "rect", silent: true, shape: { x, y, width: w, height: h }, style: { fill } });
    const graphic = [
      box(left, top, side, side, "#f6f7f9"),
      { type: "image", silent: true, style: { image: matrixPicture(rows, cells), x: left, y: top, width: side, height: side } },
    ];
    for (const [id, places] of Map.groupBy(rows.keys(), (i) => points.cluster[rows[i]])) {
      const start = places[0] * cell, length = places.length * cell;
      graphic.push(box(left + start, 0, length, BAND - 4, colorOf(id)), box(left - BAND, top + start, BAND - 4, length, colorOf(id)));
    }
    return { graphic };
  }, table);
  element.addEventListener("pointermove", (event) => {
    const { side, left, top } = matrixFrame(element.clientWidth, element.clientHeight);
    const [i, j] = [event.offsetY - top, event.offsetX - left].map((at) => Math.floor((at / side) * rows.length));
    $("#matrix-cell").textContent = i in rows && j in rows
      ? `${points.keys[rows[i]]} and ${points.keys[rows[j]]}: ${measure} ${valueAt(i, j)}`
      : "";
  });
}

chart($("#network"), (width, height) => {
  const { rows, x, y, links } = data.network, clusterAt = (node) => points.cluster[rows[node]];
  // Links are snapped to whole units of the layout, so it must be in pixels.
  const zoom = Math.min(...[[x, width], [y, height]].map(([places, room]) => (room - 24) / (extent(places).reduce((lo, hi) => hi - lo) || 1)));
  const link = ([source, target]) => {
    const within = clusterAt(source) === clusterAt(target), focus = inFocus(clusterAt(source)) || inFocus(clusterAt(target));
    return { source, target, lineStyle: { color: within || !focus ? colorOf(clusterAt(source)) : INK } };
  };
  return {
    tooltip: tooltip((item) => describeRow(rows[item.dataIndex])),
    series: [{
      type: "graph",
      left: 12, right: 12, top: 12, bottom: 12,
      preserveAspect: true,
      symbolSize: Math.max(4, Math.min(14, (0.2 * width) / Math.sqrt(rows.length))),
      itemStyle: { borderColor: "#fff", borderWidth: 0.5 },
      lineStyle: { width: 0.8, opacity: 0.35 },
      emphasis: { label: { show: false } },
      data: rows.map((_, node) => ({
        x: zoom * x[node], y: -zoom * y[node], symbol: clusters.get(clusterAt(node)).symbol, itemStyle: { color: colorOf(clusterAt(node)) },
      })),
      links: links.map((ends) => ({ ...link(ends), tooltip: { show: false }, emphasis: { disabled: true } })),
    }],
  };
}, () => {
  const { rows, links } = data.network, pairs = links.map((ends) => ends.map((node) => rows[node]));
  const shown = pairs.filter((pair) => pair.some((row) => inFocus(points.cluster[row])));
  return [[data.key, "cluster", "linked to", "cluster"], ...shown.map((pair) => pair.flatMap((row) => [points.keys[row], clusterText(row)]))];
});
