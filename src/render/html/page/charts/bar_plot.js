// A plot of bars that the pointer, a finger and the keyboard can all ask about.

// A bar is {left, width, label, content}, where 1 is the plot's width. `describe(bar)` gives the
// tooltip's title and entries. Any `open(bar)` answers a double click or Enter.
function barPlot(label, bars, describe, open) {
  const columns = bars.map((bar) => html('div', {
    class: 'column', role: 'img', 'aria-label': bar.label,
    style: {left: percent(bar.left), width: percent(bar.width)},
  }, bar.content));
  let cursor = -1;
  const point = (place) => {
    columns[cursor]?.classList.remove('pointed');
    cursor = clamp(place, 0, bars.length - 1);
    columns[cursor].classList.add('pointed');
    const {right, bottom} = columns[cursor].getBoundingClientRect();
    showTooltip(right - 14, bottom, ...describe(bars[cursor]));
  };
  const leave = () => {
    columns[cursor]?.classList.remove('pointed');
    hideTooltip();
  };
  const openCursor = () => cursor >= 0 && open?.(bars[cursor]);
  const plot = html('div', {
    class: 'plot', tabindex: 0, role: 'group', 'aria-label': `${label}. Left and Right read its bars`,
    ...pointing(({clientX}) => {
      const {left, width} = plot.getBoundingClientRect();
      const distances = bars.map((bar) => Math.abs(bar.left + bar.width / 2 - (clientX - left) / width) - bar.width / 2);
      point(distances.indexOf(Math.min(...distances)));
    }, leave),
    ondblclick: openCursor,
    onkeydown: (event) => pressKey(event, {...steppingKeys(event, (step) => point(cursor + step)), Enter: openCursor}),
  }, columns);
  return plot;
}
