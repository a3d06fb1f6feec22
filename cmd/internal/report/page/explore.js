// The main chart and its controls: axes, two or three dimensions, turning.

const stage = $("#scatter");
const drawStage = chart(stage, (width, height) => {
  const chosen = view.space ? [view.x, view.y, view.z] : [view.x, view.y];
  const undrawn = allRows.filter((row) => chosen.some((index) => axes[index].values[row] === null)).length;
  const note = undrawn ? `${number(undrawn)} of these ${number(allRows.length)} rows are not drawn: they have no value on one of the axes.` : "";
  $("#spread").hidden = !chosen.some((index) => axes[index].coarse);
  if ($("#undrawn").textContent !== note) $("#undrawn").textContent = note;
  return view.space ? space(width, height) : plane(width, height, {});
}, () => rowsTable(allRows));

for (const name of ["x", "y", "z"]) {
  const select = $(`#axis-${name}`);
  for (const [group, members] of Map.groupBy(axes.keys(), (i) => axes[i].group)) {
    const options = Object.assign(document.createElement("optgroup"), { label: group });
    options.append(...members.map((i) => new Option(axes[i].name, i)));
    select.append(options);
  }
  select.value = view[name];
  select.onchange = () => {
    view[name] = +select.value;
    for (const draw of [drawStage, ...drawComparison]) draw();
  };
}

let spinFrame = 0;

function spin(on) {
  $("#spin").setAttribute("aria-pressed", on);
  cancelAnimationFrame(spinFrame);
  let last = performance.now();
  const step = (now) => {
    if (stage.getBoundingClientRect().bottom > 0) turn((now - last) / 4000, 0);
    last = now;
    spinFrame = requestAnimationFrame(step);
  };
  spinFrame = on ? requestAnimationFrame(step) : 0;
}

function turn(yaw, pitch) {
  angle.yaw += yaw;
  angle.pitch = Math.max(-1.5, Math.min(1.5, angle.pitch + pitch));
  drawStage();
}

function showSpace(on) {
  view.space = on;
  $("#plane").setAttribute("aria-pressed", !on);
  $("#space").setAttribute("aria-pressed", on);
  for (const control of $$(".in-space")) control.hidden = !on;
  stage.classList.toggle("turning", on);
  spin(on && !matchMedia("(prefers-reduced-motion)").matches);
  drawStage();
}

$("#plane").onclick = () => showSpace(false);
$("#space").onclick = () => showSpace(true);
$("#spin").onclick = () => spin(!spinFrame);

let held = null; // Where the pointer that drags the box last was.
stage.addEventListener("pointerdown", (event) => {
  if (!view.space) return;
  spin(false);
  held = event;
});
addEventListener("pointermove", (event) => {
  if (!held) return;
  turn((held.clientX - event.clientX) / 150, (event.clientY - held.clientY) / 150);
  held = event;
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (held = null));
stage.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [0.1, 0], ArrowRight: [-0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
  if (!view.space || !step) return;
  event.preventDefault();
  spin(false);
  turn(...step);
});
