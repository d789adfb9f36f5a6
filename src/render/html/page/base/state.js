// What the reader has chosen. It lives in the address's fragment, so that a link restores the view.
// Every value is a string, and '' is the default.

// The keys that say where the reader is. The browser's Back button changes these and no others.
const PLACE_KEYS = ['zoom', 'thread', 'measure', 'scope', 'path', 'moment', 'span', 'call'];

let fragment = new URLSearchParams(location.hash.slice(1));
const watchers = [];

const stateOf = (key) => fragment.get(key) ?? '';

// Calls `draw` now, and whenever one of the keys changes.
function watch(keys, draw) {
  watchers.push({keys, draw});
  draw();
}

function adoptState(next) {
  const before = fragment;
  fragment = next;
  for (const {keys, draw} of watchers) {
    if (keys.some((key) => before.get(key) !== next.get(key))) draw();
  }
}

// Each entry of the history that the page has seen is marked, to tell it from an address just typed.
function writeAddress(next, method) {
  try {
    history[method]({isSeen: true}, '', `#${next}`);
  } catch {
    // A sandboxed frame, such as a CI system's preview, may have no address to change.
  }
}

// With `isStep`, the browser's Back button undoes the change.
function setState(changes, isStep = false) {
  const next = new URLSearchParams(fragment);
  for (const [key, value] of Object.entries(changes)) {
    if (value === '') next.delete(key); else next.set(key, value);
  }
  if (String(next) === String(fragment)) return;
  writeAddress(next, isStep ? 'pushState' : 'replaceState');
  adoptState(next);
}

// Ties a text box or a menu to a key. `alongside` is set with each change.
function bindInput(input, key, alongside = {}) {
  input.addEventListener('input', () => setState({[key]: input.value, ...alongside}));
  watch([key], () => {
    if (input.value !== stateOf(key)) input.value = stateOf(key);
    if (input.selectedIndex < 0) input.selectedIndex = 0;
  });
}

// The first label is the default, and the rest count from 1.
function bindMenu(menu, key, labels, alongside) {
  setChildren(menu, labels.map((label, i) => html('option', {value: i || ''}, label)));
  menu.hidden = labels.length < 2;
  bindInput(menu, key, alongside);
}

// Ties a row of buttons to a key. `choices` are {value, label}, and the first is the default.
function bindSwitch(box, key, choices, alongside = {}) {
  setChildren(box, choices.map(({value, label}) => button(label, () => setState({[key]: value, ...alongside}), {value})));
  box.hidden = choices.length < 2;
  watch([key], () => {
    for (const each of box.children) each.setAttribute('aria-pressed', each.value === choiceOf(key, choices).value);
  });
}

const choiceOf = (key, choices) => choices.find(({value}) => value === stateOf(key)) ?? choices[0];

writeAddress(fragment, 'replaceState');
addEventListener('popstate', ({state}) => {
  const named = [...new URLSearchParams(location.hash.slice(1))];
  const isPlace = ([key]) => PLACE_KEYS.includes(key);
  const next = new URLSearchParams(
    state?.isSeen ? [...named.filter(isPlace), ...[...fragment].filter((entry) => !isPlace(entry))] : named);
  writeAddress(next, 'replaceState');
  adoptState(next);
});
