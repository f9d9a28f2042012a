// Building the page. Strings only ever become text nodes, so no name can turn into markup.

/** `h("a.tile", { href, onclick }, "text", child)`. Children that are false or null are left out. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  fill(element, ...children);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Makes `nodes` the children, moving as few as it can, so that focus and scrolling hold. */
export function arrange(element, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  let next = element.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else element.insertBefore(node, next);
  }
}

export function button(label, onclick, properties = {}) {
  return h(
    "button",
    { type: "button", onclick: onclick && reported(onclick), ...properties },
    label,
  );
}

/** `options` are `[value, label]` pairs. */
export function select(options, properties = {}) {
  return h(
    "select",
    properties,
    options.map(([value, label]) => h("option", { value }, label)),
  );
}

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

export function checkbox(label, properties) {
  return h("label.check", {}, h("input", { type: "checkbox", ...properties }), label);
}

export function empty(title, ...more) {
  const parts = more.map((part) => (typeof part === "string" ? h("p", {}, part) : part));
  return h(".empty", {}, h("h2", {}, title), parts);
}

export const waiting = (text) => h("p.waiting", { role: "status" }, text);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

/** A message of the library's, as a sentence. One that starts with a file's name keeps its case. */
export function sentence(text) {
  const start = /^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
  return /[.!?]$/.test(start) ? start : `${start}.`;
}

let toastTimer;

/** A passing message. An error stays until it is dismissed or replaced. */
export function toast(text, { isError = false } = {}) {
  const element = document.querySelector("#toast");
  element.className = isError ? "error" : "";
  fill(element, text && h("span", {}, text), isError && button("Dismiss", () => toast("")));
  clearTimeout(toastTimer);
  if (!isError) toastTimer = setTimeout(() => fill(element), 5000);
}

export const report = (error) => toast(sentence(error.message), { isError: true });

export const clearError = () => document.querySelector("#toast.error") && toast("");

/** `action`, with its failure shown in the page in place of any earlier one. */
export function reported(action) {
  return async (...given) => {
    clearError();
    try {
      await action(...given);
    } catch (error) {
      report(error);
    }
  };
}
