// Makes elements. Strings only ever become text nodes or attribute values, never markup.

const byId = (id) => document.getElementById(id);
const percent = (fraction) => `${100 * fraction}%`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// `style` is an object, and keys such as `onclick` are listeners. Whatever is false is left out.
function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key === 'style') {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else if (key.startsWith('on')) {
      element.addEventListener(key.slice(2), value);
    } else if (value !== false && value !== undefined) {
      element.setAttribute(key, value);
    }
  }
  return setChildren(element, children);
}

function setChildren(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// Each of `entries` is [label, text, optional title], or false.
function definitions(entries) {
  return entries.filter(Boolean).map(([label, text, title]) =>
    html('div', {title}, html('dt', {}, label), html('dd', {}, text)));
}

const timeEntry = (label, ns) => [label, formatDuration(ns), formatExactNs(ns)];

// Labels under a chart, from [fraction, text] pairs.
function axis(ticks) {
  return html('div', {class: 'axis'}, ticks.map(([at, text]) =>
    html('span', {class: at < 0.03 ? 'first' : at > 0.97 && 'last', style: {left: percent(at)}}, text)));
}

const button = (label, onclick, attributes = {}) => html('button', {type: 'button', onclick, ...attributes}, label);
const link = (label, onclick) => button(label, onclick, {class: 'link clip', title: label});

// Runs the action for the event's key, if there is one and no shortcut of the browser is meant.
function pressKey(event, actions) {
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

function goToSection(name) {
  const section = byId(`${name}-section`);
  section.scrollIntoView();
  section.focus({preventScroll: true});
}

// The line under a list that is shown a part at a time. `showMore` draws the list again in `box`.
// The line stays once `hasGrown`, so that the focus has somewhere to remain.
function moreLine(box, {shown, count, noun, hasGrown}, showMore) {
  if (count === 0) return html('p', {class: 'more hint'}, 'Nothing matches.');
  if (shown >= count) return hasGrown && html('p', {class: 'more hint', tabindex: -1}, `All ${formatQuantity(count, noun)}`);
  const onclick = () => {
    showMore();
    const line = box.querySelector(':scope > .more');
    (line.querySelector('button') ?? line).focus({preventScroll: true});
  };
  return html('p', {class: 'more hint'}, button('Show more', onclick), `${formatCount(shown)} of ${formatQuantity(count, noun)}`);
}
