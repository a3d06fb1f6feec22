// The rows in a box that turns: three axes projected onto the chart's two.

const angle = { yaw: 0.6, pitch: 0.35 };

// project maps a point of the cube [-1, 1]³, whose third axis is up, to the screen.
function project([x, y, z]) {
  const { yaw, pitch } = angle;
  const across = x * Math.cos(yaw) + y * Math.sin(yaw), away = y * Math.cos(yaw) - x * Math.sin(yaw);
  const up = z * Math.cos(pitch) + away * Math.sin(pitch), depth = away * Math.cos(pitch) - z * Math.sin(pitch);
  const perspective = 7 / (7 + depth);
  return [across * perspective, up * perspective];
}

function cubeEdges() {
  const path = [];
  for (const along of [0, 1, 2]) {
    for (const corner of [[-1, -1], [-1, 1], [1, -1], [1, 1]]) {
      path.push(project(corner.toSpliced(along, 0, -1)), project(corner.toSpliced(along, 0, 1)), null);
    }
  }
  return { type: "line", data: path, symbol: "none", silent: true, z: 1, lineStyle: { color: GREY, width: 1 } };
}

// cubeLabels names each axis beside the edge that is nearest or, for the
// upright one, furthest to the left.
function cubeLabels(chosen) {
  const sides = [-1.25, 1.25];
  const least = (spots, coordinate) => spots.map(project).reduce((a, b) => (b[coordinate] < a[coordinate] ? b : a));
  const spots = [
    least(sides.map((s) => [0, s, -1.2]), 1),
    least(sides.map((s) => [s, 0, -1.2]), 1),
    least([[-1, -1, 0], [-1, 1, 0], [1, -1, 0], [1, 1, 0]], 0),
  ];
  return {
    type: "scatter",
    silent: true,
    symbolSize: 0,
    z: 20,
    itemStyle: { opacity: 1 },
    data: spots.map((value, i) => ({ value, label: { rotate: i === 2 ? 90 : 0, offset: [0, i === 2 ? -12 : 4] } })),
    label: {
      show: true, color: INK, fontWeight: 500, textBorderColor: "#fff", textBorderWidth: 3,
      formatter: (item) => shorten(axes[chosen[item.dataIndex]].name, 28),
    },
  };
}

function space(width, height) {
  const chosen = [view.x, view.y, view.z];
  const places = chosen.map((index) => allRows.map((row) => place(index, row)));
  const extents = places.map(extent);
  const position = (row) =>
    places.some((values) => values[row] === null)
      ? null
      : project(extents.map(([lo, hi], i) => (hi > lo ? 1.9 * ((places[i][row] - lo) / (hi - lo) - 0.5) : 0)));
  const reach = (pixels) => (1.75 * pixels) / Math.min(width, height);
  return {
    grid: { left: 0, right: 0, top: 0, bottom: 0 },
    xAxis: { show: false, min: -reach(width), max: reach(width) },
    yAxis: { show: false, min: -reach(height) - 0.1, max: reach(height) - 0.1 },
    tooltip: tooltip((item) => describeRow(item.value[2])),
    series: [cubeEdges(), cubeLabels(chosen), ...dots(Math.min(width, height), position, { large: allRows.length > 1000 })],
  };
}
