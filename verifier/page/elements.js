"use strict";

// el makes an element. Strings among the children become text nodes, never markup.
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function badge(tone, label) {
  return el("span", { class: "badge " + (tone ?? "") }, label);
}

function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

function searchBox(label, onchange) {
  const oninput = (event) => onchange(event.target.value.trim().toLowerCase());
  return el("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

// paged draws a long list a part at a time, and returns its button and a function that sets the items.
function paged(holder, size, draw) {
  let items = [];
  const button = el("button", { type: "button", class: "more", onclick: () => extend(size * 10) });
  function extend(by) {
    const shown = holder.childElementCount;
    holder.append(...items.slice(shown, shown + by).map(draw));
    const left = items.length - holder.childElementCount;
    button.hidden = left === 0;
    button.textContent = `Show more (${left.toLocaleString("en")} left)`;
  }
  function show(list) {
    items = list;
    holder.replaceChildren();
    extend(size);
  }
  return [button, show];
}
