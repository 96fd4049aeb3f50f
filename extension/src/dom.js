// Building the page. Text is only ever appended as text, and the manifest forbids parsing HTML.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string[]} texts */
export function paragraphs(texts) {
  const fragment = document.createDocumentFragment();
  for (const text of texts) fragment.append(element("p", { dir: "auto", tabIndex: -1 }, text));
  return fragment;
}

/**
 * Show one screen, and move to its heading so that a screen reader announces it.
 * The address stays the same, so the browser's history learns nothing of what is read.
 * @param {string} id
 */
export function showScreen(id) {
  for (const screen of document.querySelectorAll("section")) screen.hidden = screen.id !== id;
  scrollTo(0, 0);
  byId(id).querySelector("h1")?.focus({ preventScroll: true });
}
