// The tabs of the steps, which are Gradio's.

const tabs = () => [...document.querySelectorAll("#side [role=tab]")];
const show = (name) => tabs().find((tab) => tab.textContent === name)?.click();

/** Keeps the chosen step across a reload, and follows the viewer to the step of a brush or a preview. */
export function connectSteps(bench, project) {
  const key = `${project} step`;
  document.addEventListener("click", ({ target, isTrusted }) => {
    if (target.role !== "tab") return;
    document.body.dataset.step = sessionStorage[key] = target.textContent;
    if (isTrusted) bench.leavePreparation();
  });
  show(sessionStorage[key]);
  bench.addEventListener("step", ({ detail }) => show(detail));
}

export function markSteps(done) {
  for (const tab of tabs()) {
    tab.ariaDescription = done.includes(tab.textContent) ? "Done" : "Not done yet";
    tab.toggleAttribute("data-done", done.includes(tab.textContent));
  }
}
