// Dialogs that change something, at once or after showing what will change.

import { fill, h } from "./dom.js";
import { form } from "./form.js";
import { messageOf, waiting } from "./states.js";
import { button, primaryButton } from "./widgets.js";

/** @import { Values } from "./form.js" */

/** @type {(label: string, ...content: Child[]) => HTMLDialogElement} */
export function modal(label, ...content) {
  const dialog = h("dialog", { "aria-label": label }, content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @type {(title: string, ...content: Child[]) => void} */
export function inform(title, ...content) {
  const done = primaryButton("Done", () => dialog.close());
  const dialog = modal(title, h("h2", title), h("div.body", content), h("footer", done));
}

/**
 * @typedef {object} Shell
 * @property {HTMLDialogElement} dialog
 * @property {HTMLFormElement} form
 * @property {HTMLButtonElement} submit
 */

/**
 * While `run` is under way the form is locked. If it fails, its error shows and the input stays.
 * @type {(title: string, content: Child, run: (values: Values) => Promise<void>) => Shell}
 */
function shell(title, content, run) {
  const problem = h("p.problem", { role: "alert" });
  const submit = h("button.button.primary");
  const fields = h("fieldset.body", content, problem);
  /** @param {Values} values */
  const attempt = async (values) => {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    fill(problem);
    fields.disabled = submit.disabled = true;
    await run(values).catch((error) => fill(problem, messageOf(error)));
    fields.disabled = submit.disabled = false;
    if (dialog.open) focused.focus();
  };
  const cancel = button("Cancel", () => dialog.close());
  const element = form(attempt, h("h2", title), fields, h("footer", cancel, submit));
  // A double click or a held Enter must not confirm a preview that nobody has read.
  submit.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.repeat) event.preventDefault();
  });
  const dialog = modal(title, element);
  return { dialog, submit, form: element };
}

/**
 * @param {object} options
 * @param {string} options.title
 * @param {Child} options.content
 * @param {string} options.verb
 * @param {boolean} [options.destructive]
 * @param {(values: Values) => Promise<void>} options.run
 */
export function ask({ title, content, verb, destructive = false, run }) {
  const { dialog, submit } = shell(title, content, async (values) => {
    await run(values);
    dialog.close();
  });
  fill(submit, verb).classList.toggle("destructive", destructive);
}

/**
 * @typedef {object} Preview
 * @property {Child} summary
 * @property {() => Promise<Preview | void>} [apply] absent if there is nothing to do. It may change
 *   nothing, and answer with a newer preview instead.
 */

/**
 * The button first previews, and then applies just what was previewed. An edit starts over.
 * @param {object} options
 * @param {string} options.title
 * @param {Child} [options.content]
 * @param {string} options.verb
 * @param {boolean} [options.destructive]
 * @param {boolean} [options.atOnce] whether to preview without being asked
 * @param {(values: Values, slot: HTMLElement) => Promise<Preview>} options.preview
 */
export function askAfterPreview({ title, content, verb, destructive = false, atOnce, preview }) {
  const slot = h("div.preview", { "aria-live": "polite" });
  /** @type {Preview["apply"]} */
  let apply;
  /** @param {Preview} [shown] */
  const show = (shown) => {
    apply = shown?.apply;
    fill(slot, shown?.summary);
    fill(submit, apply ? verb : "Preview").classList.toggle("destructive", destructive && !!apply);
  };
  const { dialog, form, submit } = shell(title, [content, slot], async (values) => {
    try {
      if (!apply) fill(slot, waiting("Working out what will change…"));
      const next = await (apply ? apply() : preview(values, slot));
      if (next) show(next);
      else dialog.close();
    } catch (error) {
      show();
      throw error;
    }
  });
  show();
  form.addEventListener("input", () => show());
  if (atOnce) form.requestSubmit();
}
