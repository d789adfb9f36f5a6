// What the reader has chosen. It lives in the address's fragment, so that a link restores the view.
// Every value is a string, and '' is the default.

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

// With `isStep`, the browser's Back button undoes the change.
function setState(changes, isStep = false) {
  const next = new URLSearchParams(fragment);
  for (const [key, value] of Object.entries(changes)) {
    if (value === '') next.delete(key); else next.set(key, value);
  }
  if (String(next) === String(fragment)) return;
  try {
    history[isStep ? 'pushState' : 'replaceState'](null, '', `#${next}`);
  } catch {
    // A sandboxed frame, such as a CI system's preview, may have no address to change.
  }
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

addEventListener('hashchange', () => adoptState(new URLSearchParams(location.hash.slice(1))));
