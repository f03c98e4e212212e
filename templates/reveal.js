// Without this script, and in print, every step is visible.
const stages = [[]];
for (const block of document.querySelectorAll(".later")) {
  // A heading comes with the step after it, and a remark with the step before it.
  const last = stages.at(-1);
  if (block.matches(".step, .heading") && last.some((other) => other.matches(".step"))) {
    stages.push([]);
  }
  stages.at(-1).push(block);
}
const [back, next, all, count] = ["back", "next", "all", "count"].map((id) => document.getElementById(id));
let shown = 0;

function show(wanted, scroll = true) {
  shown = Math.max(0, Math.min(wanted, stages.length));
  stages.forEach((stage, k) => stage.forEach((block) => block.classList.toggle("waiting", k >= shown)));
  back.disabled = shown === 0;
  next.disabled = all.disabled = shown === stages.length;
  count.textContent = `${shown} / ${stages.length}`;
  if (scroll) stages[shown - 1]?.at(-1).scrollIntoView({ block: "nearest" });
}

back.onclick = () => show(shown - 1);
next.onclick = () => show(shown + 1);
all.onclick = () => show(stages.length, false);
document.addEventListener("keydown", (event) => {
  const isSpace = event.key === " " && !event.target.matches("button:enabled") && !next.disabled;
  const button = isSpace ? next : { ArrowLeft: back, ArrowRight: next, a: all }[event.key];
  if (button && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    button.click();
  }
});
if (stages[0].length) {
  document.querySelector("nav").hidden = false;
  show(stages.findIndex((stage) => stage.some((block) => `#${block.id}` === location.hash)) + 1, false);
}
