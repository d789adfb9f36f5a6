// The one box that describes whatever is pointed at.

function showTooltip(x, y, title, entries) {
  const MAX_TITLE = 400;
  const GAP = 14;
  const box = setChildren(byId('tooltip'),
    html('h4', {}, title.length > MAX_TITLE ? `${title.slice(0, MAX_TITLE)}…` : title),
    html('dl', {}, definitions(entries)));
  box.hidden = false;
  const {clientWidth, clientHeight} = document.documentElement;
  const fitsBelow = y + GAP + box.offsetHeight < clientHeight;
  box.style.left = `${Math.max(8, Math.min(x + GAP, clientWidth - box.offsetWidth - 8))}px`;
  box.style.top = `${fitsBelow ? y + GAP : Math.max(0, y - GAP - box.offsetHeight)}px`;
}

function hideTooltip() {
  byId('tooltip').hidden = true;
}

// The listeners for a chart. A finger cannot hover, so a tap describes too, until the next touch.
function pointing(describe, leave = hideTooltip) {
  return {
    onpointermove: describe,
    onclick: describe,
    onpointerleave: ({pointerType}) => pointerType === 'touch' || leave(),
    onblur: leave,
  };
}

// The keys that move a cursor along a chart. `move(step)` must keep it in range.
function steppingKeys(event, move) {
  const stride = event.shiftKey ? 16 : 1;
  return {ArrowLeft: () => move(-stride), ArrowRight: () => move(stride), Home: () => move(-Infinity), End: () => move(Infinity)};
}

addEventListener('wheel', hideTooltip, {passive: true});
addEventListener('pointerdown', hideTooltip, {capture: true});
