// Describes elements, and makes the page match a description. A string is always text.

/** @typedef {Record<string, any>} Props */
/** @typedef {{ tag: string, props: Props, children: Child[], inputs?: unknown[], fill?: () => Child }} Tree */
/** @typedef {Tree | string | number | false | null | undefined | Children} Child */
/** @typedef {{ [index: number]: Child, flat: Function }} Children An array, since no alias can name itself. */

const SVG = "http://www.w3.org/2000/svg";
/** These are state, which an attribute only gives the start of. */
const PROPERTIES = new Set(["value", "checked", "indeterminate"]);
const SAFE_LINK = /^(\/(?![/\\])|#|https?:\/\/)/i;

/** @type {WeakMap<Node, { place: string, tree?: Tree }>} */
const drawn = new WeakMap();

/**
 * `key` keeps an element, with its focus, when its siblings change. `onclick` and the like are
 * handlers, `vars` are CSS variables, and `mount` is called with a new element once it is in the page.
 *
 * @param {string} tag With any classes, as in `button.primary`.
 * @param {Props | null} [props]
 * @param {Child[]} children
 * @returns {Tree}
 */
export function h(tag, props, ...children) {
  const dot = tag.indexOf(".");
  if (dot < 0) return { tag, props: { ...props, class: props?.class || undefined }, children };
  const classes = tag.slice(dot + 1).replaceAll(".", " ") + (props?.class ? ` ${props.class}` : "");
  return { tag: tag.slice(0, dot), props: { ...props, class: classes }, children };
}

/**
 * `tree`, with the children that `fill` gives. They are left as they are while `inputs` stay the same.
 *
 * @param {Tree} tree
 * @param {unknown[]} inputs All that `fill` reads.
 * @param {() => Child} fill
 * @returns {Tree}
 */
export function filled(tree, inputs, fill) {
  return { ...tree, inputs, fill };
}

/**
 * Changes as little under `root` as it takes to show `content`.
 *
 * @param {Element} root
 * @param {Child} content
 */
export function render(root, content) {
  const focused = document.activeElement;
  /** @type {(() => void)[]} */
  const mounted = [];
  patchChildren(root, [content], mounted);
  // An element that is moved loses the focus.
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
  mounted.forEach((mount) => mount());
}

/**
 * Each child that shows, by its key or else by where it was written.
 *
 * @param {Child[]} children
 * @param {string} path
 * @param {Map<string, Tree | string>} found
 */
function byPlace(children, path = "", found = new Map()) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) {
      byPlace(child, `${path}${index}.`, found);
    } else if (child && typeof child === "object" && "tag" in child) {
      found.set(`${path}${child.tag}:${child.props.key ?? `#${index}`}`, child);
    } else if (child || child === 0) {
      found.set(`${path}${index}`, String(child));
    }
  });
  return found;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 * @param {(() => void)[]} mounted
 */
function patchChildren(parent, children, mounted) {
  if (children.length === 0 && !parent.firstChild) return;
  const wanted = byPlace(children);
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (let node = parent.firstChild, after; node; node = after) {
    const place = drawn.get(node)?.place ?? "";
    after = node.nextSibling;
    if (wanted.has(place)) kept.set(place, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [place, child] of wanted) {
    const node = kept.get(place) ?? create(parent, child, mounted);
    if (typeof child !== "string") patch(/** @type {HTMLElement | SVGElement} */ (node), child, mounted);
    else if (node.nodeValue !== child) node.nodeValue = child;
    drawn.set(node, { place, tree: typeof child === "string" ? undefined : child });
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {HTMLElement | SVGElement} node
 * @param {Tree} tree
 * @param {(() => void)[]} mounted
 */
function patch(node, { props, children, inputs, fill }, mounted) {
  const before = drawn.get(node)?.tree;
  const isSame = inputs?.every((input, at) => input === before?.inputs?.[at]);
  // A select's value can only be one of its options, so those come first.
  if (!isSame) patchChildren(node, fill ? [fill()] : children, mounted);
  patchProps(node, before?.props ?? {}, props);
}

/**
 * @param {Element} parent
 * @param {Tree | string} child
 * @param {(() => void)[]} mounted
 * @returns {ChildNode}
 */
function create(parent, child, mounted) {
  if (typeof child === "string") return document.createTextNode(child);
  const isSvg = child.tag === "svg" || parent instanceof SVGElement;
  const node = isSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
  if (child.props.mount) mounted.push(() => child.props.mount(node));
  return node;
}

/**
 * @param {HTMLElement | SVGElement} node
 * @param {Props} before
 * @param {Props} after
 */
function patchProps(node, before, after) {
  for (const name of Object.keys(after).concat(Object.keys(before).filter((it) => !(it in after)))) {
    const value = after[name];
    if (PROPERTIES.has(name)) {
      if (Reflect.get(node, name) !== value) Reflect.set(node, name, value ?? "");
    } else if (value === before[name] || name === "key" || name === "mount") {
      continue;
    } else if (name.startsWith("on")) {
      if (before[name]) node.removeEventListener(name.slice(2), before[name]);
      if (value) node.addEventListener(name.slice(2), value);
    } else if (name === "vars") {
      for (const variable of Object.keys({ ...before.vars, ...value })) {
        node.style.setProperty(`--${variable}`, value?.[variable] ?? null);
      }
    } else if (isAbsent(name, value)) {
      node.removeAttribute(name);
    } else {
      node.setAttribute(name, String(value));
    }
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function isAbsent(name, value) {
  if (name === "href") return !SAFE_LINK.test(String(value));
  return value === undefined || value === null || (value === false && !name.startsWith("aria-"));
}
