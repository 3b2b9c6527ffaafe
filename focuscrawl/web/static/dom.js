// Building elements. Strings always become text nodes, so nothing that was crawled can be markup.

const SVG = "http://www.w3.org/2000/svg";

function build(element, classes, attributes, children) {
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

function maker(create) {
  return (selector, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const attributes = children[0]?.constructor === Object ? children.shift() : {};
    return build(create(tag), classes, attributes, children);
  };
}

/** h("a.quiet", {href}, "text", child, [more]) */
export const h = maker((tag) => document.createElement(tag));
export const svg = maker((tag) => document.createElementNS(SVG, tag));

/** Replace the children. Keyboard focus stays on the control with the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** As `fill`, but only when the data has changed, so that a click or a selection is not lost to a redraw. */
export function redraw(element, data, draw) {
  const seen = JSON.stringify([data]);
  if (element.seen !== seen) fill(element, draw(data));
  element.seen = seen;
}

export const number = (value) => value.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const empty = (heading, ...advice) => h("div.empty", h("strong", heading), h("p", ...advice));
export const failure = (error) => h("p.error", { role: "alert" }, error.message);
export const card = (heading, ...content) => h("section.card", h("h2", heading), ...content);
export const isTyping = (event) => event.target.matches("input:not([type=range]), textarea, select");

export function shortUrl(url) {
  const bare = url.replace(/^https?:\/\//, "");
  try {
    return decodeURI(bare);
  } catch {
    return bare;
  }
}

/** An added document's URL may be anything, such as `javascript:`. */
export function outLink(url, text = shortUrl(url)) {
  const attributes = { href: url, target: "_blank", rel: "noopener noreferrer", title: url };
  return /^https?:\/\//i.test(url) ? h("a.url", attributes, text) : h("span.url", text);
}

export function verdict({ relevant, relevance, note }) {
  return h(
    `span.pill.${relevant ? "good" : "plain"}`,
    { title: note || (relevant ? "Relevant" : "Not relevant") },
    relevant && "✓ ",
    note ? "left out" : relevance.toFixed(2),
  );
}

export function table(headings, rows) {
  const cell = (tag) => (content, column) => h(headings[column].startsWith("#") ? `${tag}.figure` : tag, content);
  const head = h("tr", headings.map((each) => each.replace("#", "")).map(cell("th")));
  return h(
    "table",
    h("thead", head),
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell("td")))),
    ),
  );
}

let hiding;
export function toast(message, isError = false) {
  const element = fill(document.querySelector("#toast"), message);
  element.className = isError ? "shown bad" : "shown";
  clearTimeout(hiding);
  hiding = setTimeout(() => (element.className = ""), isError ? 8000 : 3000);
}

/** A handler whose failure is shown to the user. */
export const action = (work) => async (event) => {
  event?.preventDefault?.();
  try {
    await work(event);
  } catch (error) {
    toast(error.message, true);
  }
};
