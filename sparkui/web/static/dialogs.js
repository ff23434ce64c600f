// Makes Gradio's columns of the class "dialog" behave as dialogs, and closes them and the folds with Escape.

/** Returns the dialog that is on top, if any is open. */
export function openDialog() {
  return [...document.querySelectorAll(".dialog:not(.hide)")].at(-1);
}

export function connectDialogs() {
  let [shown, focused] = [undefined, null];
  function follow() {
    const dialog = openDialog();
    if (dialog === shown) return;
    if (!shown) focused = document.activeElement;
    shown = dialog;
    for (const part of document.querySelectorAll(".workbench, #side, #footer")) part.inert = Boolean(dialog);
    if (!dialog) return focused?.focus();
    Object.assign(dialog, { role: "dialog", ariaLabel: dialog.id[0].toUpperCase() + dialog.id.slice(1), tabIndex: -1 });
    dialog.focus();
  }
  new MutationObserver(follow).observe(document.body, { subtree: true, childList: true, attributeFilter: ["class"] });
  follow();

  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    if (shown) shown.querySelector(".close")?.click();
    else document.querySelector("details[name=fold][open]")?.removeAttribute("open");
  });
}
