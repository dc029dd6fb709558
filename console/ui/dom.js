// Builds the page from nodes. Text is only ever appended as text.

/**
 * @template {Element} E
 * @param {E} element
 * @param {string[]} classes
 * @param {[(Attributes | Child)?, ...Child[]]} parts
 */
function build(element, classes, [first, ...rest]) {
  element.classList.add(...classes);
  if (!isAttributes(first)) return fill(element, first, rest);

  for (const [name, value] of Object.entries(first)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, rest);
}

/**
 * @param {Attributes | Child} part
 * @returns {part is Attributes}
 */
function isAttributes(part) {
  return part instanceof Object && Object.getPrototypeOf(part) === Object.prototype;
}

/**
 * As in h("a.button.primary", { href }, "Open"). The attributes may be left out.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T | `${T}.${string}`} tagAndClasses
 * @param {[(Attributes | Child)?, ...Child[]]} parts
 */
export function h(tagAndClasses, ...parts) {
  const [tag, ...classes] = tagAndClasses.split(".");
  return build(document.createElement(/** @type {T} */ (tag)), classes, parts);
}

/** @type {(tagAndClasses: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export function svg(tagAndClasses, ...parts) {
  const [tag, ...classes] = tagAndClasses.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/**
 * Replaces the element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  append(element, children);
  return element;
}

/** @type {(element: Element, child: Child) => void} */
export function append(element, child) {
  if (Array.isArray(child)) child.forEach((each) => append(element, each));
  else if (child instanceof Node) element.append(child);
  else if (child || child === 0) element.append(String(child));
}

/**
 * Runs `change`, and gives the focus back to whatever then has the id of what held it.
 * @param {() => void} change
 * @returns {boolean} whether there was such an element
 */
export function keepingFocus(change) {
  const id = document.activeElement?.id;
  change();
  const successor = id ? document.getElementById(id) : null;
  successor?.focus({ preventScroll: true });
  return successor !== null;
}
