// How values are written and placed.

function number(x, digits = 4) {
  const size = Math.abs(x);
  if (size !== 0 && (size < 1e-4 || size >= 1e15)) return x.toExponential(Math.min(digits, 3) - 1);
  return x.toLocaleString("en", size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
}

// valueText spells a value of an axis in the source's own terms.
function valueText(axis, value, digits = 7) {
  if (value === null) return "missing";
  if (axis.levels) return axis.levels[value];
  if (axis.years) return String(value);
  const time = axis.time && new Date(value * 1000).toJSON();
  if (!time) return number(value, digits);
  if (axis.clock) return time.slice(-13, -5);
  return axis.step ? time.split("T")[0] : time.replace(/T00:00:00.000Z|\.\d+Z/, "").replace("T", " ");
}

// scaled puts a value on the scale that the model reads it on, and unscaled takes it back.
const scaled = (axis, value) => (axis.knee ? Math.asinh(value / axis.knee) : value);
const unscaled = (axis, place) => (axis.knee ? Math.sinh(place) * axis.knee : place);

function extent(values) {
  const known = values.filter((v) => v !== null);
  return known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
}

const shorten = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);

const clusterText = (row) => clusters.get(points.cluster[row]).label + (points.outlier[row] ? " (outlier)" : "");

// tellingColumns lists the source's columns: first those that are plotted, that make
// a row odd and that set its cluster apart.
function tellingColumns(row) {
  const plotted = view.space ? [view.x, view.y, view.z] : [view.x, view.y];
  const own = row === undefined ? [] : [...(points.odd[row] ?? []), ...(clusters.get(points.cluster[row]).traits ?? [])];
  return [...new Set([...plotted, ...own, ...axes.keys()])].map((i) => axes[i]).filter((axis) => axis.source).slice(0, 12);
}

function describeRow(row) {
  return [
    ...$$(`.thumbnails [data-row="${row}"]`).map((image) => image.cloneNode()),
    [data.key, points.keys[row]],
    ["cluster", clusterText(row)],
    ...(points.copies[row] > 1 ? [["equal rows", number(points.copies[row])]] : []),
    ["confidence", points.confidence[row].toFixed(2)],
    ...tellingColumns(row).map((axis) => [axis.name, valueText(axis, axis.values[row])]),
  ];
}
