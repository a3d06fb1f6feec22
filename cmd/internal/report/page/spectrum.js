// Eigenvalues, and the score of each number of clusters.

// bars draws a value for each rank, with the chosen k and the runner-up marked.
function bars(ranks, values, rankName, valueName, width) {
  const marks = new Map([[data.runnerUp, ["runner-up", "#7b8799"]], [clusters.size, [`k = ${clusters.size}`, INK]]]);
  const crowded = Math.abs(data.runnerUp - clusters.size) <= Math.max(2, ranks.length / 6);
  const item = (value, i) => {
    const [text, color] = marks.get(ranks[i]) ?? [];
    if (!text) return value;
    const align = !crowded ? "center" : ranks[i] === Math.min(...marks.keys()) ? "right" : "left";
    const offset = [{ center: 0, right: 1, left: -1 }[align] * Math.min(8, width / ranks.length / 3 - 4), 0];
    const label = { show: true, position: "top", formatter: text, color, align, offset, fontWeight: 600, textBorderColor: "#fff", textBorderWidth: 3 };
    return { value, itemStyle: { color }, label };
  };
  return {
    grid: { left: 8, right: 16, top: 24, bottom: 8 },
    xAxis: axisStyle(rankName, { type: "category", data: ranks, splitLine: { show: false } }),
    yAxis: axisStyle(valueName, { axisLabel: { formatter: (value) => number(value) } }),
    tooltip: { ...tooltip(([bar]) => [[rankName, bar.name], [valueName, number(bar.value, 6)]]), trigger: "axis" },
    series: [{ type: "bar", data: values.map(item), color: "#d5dae2", barMinHeight: 3, barMaxWidth: 32, itemStyle: { borderRadius: [2, 2, 0, 0] } }],
  };
}

function barChart(element, values, ranks, rankName, valueName) {
  const table = () => [[rankName, valueName], ...values.map((value, i) => [ranks[i], number(value, 6)])];
  chart(element, (width) => bars(ranks, values, rankName, valueName, width), table);
}

for (const [id, values] of [["#eigenvalues", data.eigenvalues], ["#matrix-eigenvalues", data.matrixEigenvalues]]) {
  barChart($(id), values, values?.map((_, i) => i + 1), "rank", "eigenvalue");
}
barChart($("#candidates"), data.candidates?.map((c) => c.score), data.candidates?.map((c) => c.k), "number of clusters", "score");
