// Draws one frame of the timeline. Its work follows the pixels in view, and not the number of calls.

class Painter {
  static MAX_ARROWS = 200;
  static FEW_ARROWS = 24;
  static MERGED_PX = 4;

  // `view` is {from, to, width, height, scrollTop}.
  constructor(context, palette, scene, view) {
    Object.assign(this, {context, palette, scene, view});
    this.pxPerNs = view.width / (view.to - view.from);
  }

  // `matchingRows(band)` gives a band's rows with only the calls that a search found, if there is a search.
  paint(chosen, matchingRows) {
    const {context, palette, scene, view} = this;
    context.fillStyle = palette.card;
    context.fillRect(0, 0, view.width + 1, view.height + 1);  // The canvas may be a fraction larger.
    this.#paintFocus(0, view.height, 0.08);
    context.textBaseline = 'middle';
    const {ticks, stepNs} = roundTicks(view.from, view.to, Math.max(4, Math.floor(view.width / 130)));
    context.fillStyle = palette.line;
    for (const ns of ticks) context.fillRect(Math.round(this.#x(ns)), 0, 1, view.height);
    this.#paintSteps();

    context.save();
    context.translate(0, -view.scrollTop);
    const bands = scene.bands.slice(firstPassing(scene.bands, ({bottom}) => bottom > view.scrollTop),
                                    firstPassing(scene.bands, ({top}) => top > view.scrollTop + view.height));
    this.#paintCalls(bands, ({lane}) => lane.rows, matchingRows ? DIMMED : undefined);
    if (matchingRows) this.#paintCalls(bands, matchingRows, MATCHED);
    for (const band of bands) if (band.hasTitle) this.#paintTitle(band);
    for (const part of scene.parts) this.#paintArrows(part, chosen);
    if (chosen) this.#outline(chosen);
    context.restore();
    this.#paintRuler(ticks, stepNs);
  }

  #x(ns) {
    return (ns - this.view.from) * this.pxPerNs;
  }

  // All boxes of one colour are drawn together, since a change of colour costs more than a box.
  #paintCalls(bands, rowsOfBand, onlyColour) {
    const {context, palette, view} = this;
    const boxes = palette.fills.map(() => []);
    const labels = [];
    for (const band of bands) {
      const rows = rowsOfBand(band);
      band.shownRows.forEach((row, place) => {
        const y = band.rowsTop + place * band.rowPx;
        if (y + band.rowPx < view.scrollTop || y > view.scrollTop + view.height) return;
        this.#layOutRow(band, rows[row], (call, left, right) => {
          const name = band.part.excerpt.names[call];
          boxes[onlyColour ?? colourOf(band.lane.kind, name)].push(left, y, right - left, band.rowPx - 1);
          if (right - left > 26 && band.rowPx === ROW_PX) labels.push({band, call, left, right, y});
        });
      });
    }
    boxes.forEach((list, colour) => {
      context.fillStyle = palette.fills[colour];
      for (let i = 0; i < list.length; i += 4) context.fillRect(list[i], list[i + 1], list[i + 2], list[i + 3]);
    });
    context.font = `11px ${palette.font}`;
    context.fillStyle = onlyColour === undefined ? palette['frame-ink'] : palette.ink;
    for (const label of labels) this.#paintLabel(label);
  }

  // Calls `addBox(call, left, right)` for each call in view. Those that end within a few pixels share a box.
  #layOutRow({part}, row, addBox) {
    const {begins, ends} = part.excerpt;
    const {pxPerNs, view: {width}} = this;
    const from = this.view.from - part.shift;
    const firstPast = (x, place) => firstPassing(row, (call) => (ends[call] - from) * pxPerNs > x, place);
    for (let place = firstPast(0, 0); place < row.length;) {
      const call = row[place];
      const left = Math.max(0, Math.floor((begins[call] - from) * pxPerNs));
      if (left >= width) return;
      const right = Math.min(width + 1, Math.floor((ends[call] - from) * pxPerNs));
      if (right - left >= Painter.MERGED_PX) {
        addBox(call, left, right - 1);
        ++place;
        continue;
      }
      place = firstPast(left + Painter.MERGED_PX, place + 1);
      addBox(call, left, Math.max(left + 1, Math.round((ends[row[place - 1]] - from) * pxPerNs)));
    }
  }

  #paintLabel({band, call, left, right, y}) {
    const {excerpt} = band.part;
    const room = Math.floor((right - left - 6) / 6.3);
    const name = shortKernelName(textOf(excerpt.names[call]));
    const timed = `${name}  ${formatDuration(excerpt.duration(call))}`;
    const text = timed.length <= room ? timed : name.length <= room ? name : `${name.slice(0, room - 1)}…`;
    this.context.fillText(text, left + 4, y + ROW_PX / 2, right - left - 6);
  }

  #paintTitle(band) {
    const {context, palette, view} = this;
    const {lane, isFolded} = this.scene.foldedBy(band);
    const fold = lane.rows.length <= FOLDED_ROWS ? '' : isFolded ? `  ▸ ${lane.rows.length} rows` : '  ▾';
    context.fillStyle = palette.line;
    context.fillRect(0, band.top, view.width, 1);
    context.fillStyle = palette.muted;
    context.font = `600 11px ${palette.font}`;
    context.fillText(band.title.slice(0, 150) + fold, 4, band.top + TITLE_PX / 2 + 1);
  }

  // A line through all lanes at each step's begin, while they are far enough apart to tell.
  #paintSteps() {
    const {context, view} = this;
    const [{excerpt}] = this.scene.parts;
    context.fillStyle = this.palette.muted;
    for (const call of excerpt.data.steps) {
      const x = Math.round(this.#x(excerpt.begins[call]));
      if (x >= 0 && x < view.width && excerpt.duration(call) * this.pxPerNs > 40) context.fillRect(x, 0, 1, view.height);
    }
  }

  // All arrows in view while they are few, and otherwise those of the chosen call and of what is inside it.
  #paintArrows(part, chosen) {
    const {context, scene, view} = this;
    const {begins, ends, laneOf, data: {arrows}} = part.excerpt;
    const [from, to] = [view.from - part.shift, view.to - part.shift];
    const own = chosen?.part === part ? chosen.call : -1;
    const isNested = own >= 0 && scene.bandOf(chosen).lane.kind === 'thread';
    const isOwn = (call) => call === own || (isNested && laneOf[call] === laneOf[own] && call > own && begins[call] < ends[own]);
    const [inView, owned] = [[], []];
    for (let i = 0; i < arrows.length; i += 2) {
      if (begins[arrows[i + 1]] < from || begins[arrows[i]] > to) continue;
      if (inView.length <= Painter.FEW_ARROWS) inView.push(i);
      if (owned.length <= Painter.MAX_ARROWS && (isOwn(arrows[i]) || isOwn(arrows[i + 1]))) owned.push(i);
    }
    const drawn = inView.length <= Painter.FEW_ARROWS ? inView : owned.length <= Painter.MAX_ARROWS ? owned : [];
    context.strokeStyle = context.fillStyle = this.palette.ink;
    for (const i of drawn) {
      context.globalAlpha = owned.includes(i) && owned.length <= Painter.FEW_ARROWS ? 0.85 : 0.25;
      this.#paintArrow({part, call: arrows[i]}, {part, call: arrows[i + 1]});
    }
    context.globalAlpha = 1;
  }

  #paintArrow(source, target) {
    const {context, scene, view} = this;
    const [x0, x1] = [source, target].map((spot) => clamp(this.#x(scene.spanOf(spot)[0]), -view.width, 2 * view.width));
    const [y0, y1] = [source, target].map((spot) => scene.yOf(spot) + ROW_PX / 2);
    if (Number.isNaN(y0 + y1)) return;
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0 + 14, y0, x1 - 20, y1, x1 - 4, y1);
    context.stroke();
    context.fill(new Path2D(`M${x1},${y1}l-6,-3v6z`));
  }

  #outline(spot) {
    const {context, scene, view} = this;
    const [left, right] = scene.spanOf(spot).map((ns) => clamp(this.#x(ns), -4, view.width + 4));
    context.strokeStyle = this.palette.ink;
    context.lineWidth = 2;
    context.strokeRect(left, scene.yOf(spot), Math.max(1, right - left - 1), scene.bandOf(spot).rowPx - 1);
  }

  // The moment's own stretch: a tint behind all lanes, and a bar under the ruler.
  #paintFocus(top, height, alpha) {
    const {context, scene, view} = this;
    if (!scene.focus) return;
    const [left, right] = scene.focus.map((ns) => clamp(this.#x(ns), -1, view.width + 1));
    context.fillStyle = this.palette.series;
    context.globalAlpha = alpha;
    context.fillRect(left, top, Math.max(1, right - left), height);
    context.globalAlpha = 1;
  }

  #paintRuler(ticks, stepNs) {
    const {context, palette, view} = this;
    context.fillStyle = palette.card;
    context.fillRect(0, 0, view.width, RULER_PX);
    this.#paintFocus(RULER_PX - 3, 3, 1);
    context.font = `11px ${palette.font}`;
    context.fillStyle = palette.muted;
    for (const ns of ticks) {
      const label = formatMoment(ns, stepNs, view.to);
      if (this.#x(ns) + context.measureText(label).width < view.width) context.fillText(label, this.#x(ns) + 3, RULER_PX / 2 - 1);
    }
  }
}
