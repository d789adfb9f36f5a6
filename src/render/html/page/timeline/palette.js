// The timeline's colours. A canvas cannot take them from the style sheet, so they are read from it.

const SHADES = 8;
const FIRST_COLOUR = {thread: 0, work: SHADES, detached: 2 * SHADES, waits: 3 * SHADES};
const [BLOCKED, RUNNABLE, DIMMED, MATCHED] = [1, 2, 3, 4].map((i) => FIRST_COLOUR.waits + i);

// Its `fills` go by the numbers above.
function readPalette() {
  const probe = byId('timeline').appendChild(html('span', {hidden: ''}));
  const read = (property, shade = 0) => {
    probe.className = 'swatch';
    probe.style.setProperty('--shade', shade);
    probe.style.color = `var(--${property})`;
    return getComputedStyle(probe).color;
  };
  const shades = (property) => Array.from({length: SHADES}, (_, i) => read(property, i / SHADES));
  const palette = {
    fills: [...['thread-fill', 'work-fill', 'detached-fill'].flatMap(shades),
            ...['waits-fill', 'alarm', 'series', 'quiet-fill', 'match'].map((property) => read(property))],
    ...Object.fromEntries(['ink', 'muted', 'line', 'card', 'series', 'frame-ink'].map((property) => [property, read(property)])),
    font: getComputedStyle(probe).fontFamily,
  };
  probe.remove();
  return palette;
}

const shadeOfText = [];

function colourOf(kind, name) {
  if (kind === 'states') return report.texts[name] === 'runnable' ? RUNNABLE : BLOCKED;
  return FIRST_COLOUR[kind] + (kind === 'waits' ? 0 : shadeOfText[name] ??= Math.floor(SHADES * shadeOf(report.texts[name])));
}
