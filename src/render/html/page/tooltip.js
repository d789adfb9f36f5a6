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

addEventListener('wheel', hideTooltip, {passive: true});
