// The timeline: which moment, stretch and call are shown, and what changes them.

class Timeline {
  #box = byId('timeline');
  #canvas = this.#box.querySelector('canvas');
  #context = this.#canvas.getContext('2d', {alpha: false});
  #palette;
  #scene;
  #span;    // [from, to], on the scene's clock.
  #chosen;  // A spot, or null.
  #search = null;
  #isFrameDue = false;
  #spanTimer;

  constructor() {
    bindMenu(byId('moment'), 'moment', report.moments.map(({title}) => title), {span: '', call: ''});
    byId('moment').hidden = false;
    bindInput(byId('find'), 'find');
    watch(['moment'], () => this.#open());
    watch(['moment', 'span'], () => this.#adoptSpan());
    watch(['moment', 'call'], () => this.#adoptCall());
    watch(['moment', 'find'], () => this.#find());
    const repaint = () => {
      this.#palette = readPalette();
      this.#redraw();
    };
    watch(['theme'], repaint);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', repaint);
    addEventListener('resize', () => this.#redraw());
    this.#box.onscroll = () => this.#redraw();

    bindGestures(this.#canvas, {
      pan: (dx, dy) => this.#pan(dx, dy),
      zoom: (factor, x) => this.#zoom(factor, x / this.#width),
      hover: (x, y, event) => this.#hover(this.#at(x, y), event),
      choose: (x, y, {pointerType}) => this.#click(this.#at(x, y, pointerType === 'touch' ? 10 : 2)),
      open: () => this.#chosen && this.#visit(this.#chosen),
    });
    this.#box.onkeydown = (event) => this.#press(event);
    byId('zoom-in').onclick = () => this.#zoom(2);
    byId('zoom-out').onclick = () => this.#zoom(1 / 2);
    byId('zoom-fit').onclick = () => this.#setSpan(this.#fittingSpan());
    byId('find').onkeydown = (event) => pressKey(event, {Enter: () => this.#visitMatch(event.shiftKey ? -1 : 1)});
  }

  get #width() {
    return Math.max(1, this.#box.clientWidth);
  }

  #open() {
    this.#scene = new Scene(report.moments[Number(stateOf('moment'))] ?? report.moments[0]);
    this.#box.scrollTop = 0;
    setChildren(byId('moment-note'), momentNote(this.#scene.moment));
    byId('states-key').hidden = !this.#scene.bands.some(({lane}) => lane.kind === 'states');
  }

  #fittingSpan() {
    const {focus, from, to} = this.#scene;
    return focus ? withMargin(focus) : [from, to];
  }

  #adoptSpan() {
    const [from, to] = stateOf('span').split('_').map(Number);
    clearTimeout(this.#spanTimer);
    this.#limitSpan(from < to ? [from, to] : this.#fittingSpan());
  }

  #limitSpan([from, to]) {
    const scene = this.#scene;
    const length = Math.min(Math.max(to - from, 10, Math.abs(scene.to) / 2 ** 44), scene.to - scene.from);
    const start = clamp(from, scene.from, scene.to - length);
    this.#span = [start, start + length];
    this.#redraw();
  }

  // Browsers limit how often the address may change, so it follows once the view has come to rest.
  #setSpan(span) {
    this.#limitSpan(span);
    hideTooltip();
    clearTimeout(this.#spanTimer);
    this.#spanTimer = setTimeout(() => setState({span: this.#span.map(Math.round).join('_')}), 200);
  }

  #pan(dx, dy = 0) {
    const [from, to] = this.#span;
    this.#box.scrollTop += dy;
    this.#setSpan(this.#span.map((ns) => ns + dx * (to - from) / this.#width));
  }

  // `at`, from 0 to 1, is the place that stays where it is.
  #zoom(factor, at = 0.5) {
    const [from, to] = this.#span;
    const fixed = from + at * (to - from);
    this.#setSpan(this.#span.map((ns) => fixed + (ns - fixed) / factor));
  }

  // In the state, a call is its part and its number, or "none". By default it is the moment's subject.
  #adoptCall() {
    const [index, call] = stateOf('call').split('.').map(Number);
    const part = this.#scene.parts[index];
    this.#chosen = stateOf('call') === '' ? this.#scene.subject() : part?.excerpt.begins[call] === undefined ? null : {part, call};
    setChildren(byId('call-details'), this.#chosen && callDetails(this.#chosen, (spot) => {
      this.#visit(spot);
      this.#box.focus({preventScroll: true});
    }));
    this.#layOut();
    if (!this.#chosen) return;
    const y = this.#scene.yOf(this.#chosen);
    const {scrollTop, clientHeight} = this.#box;
    if (y < scrollTop + RULER_PX || y + ROW_PX > scrollTop + clientHeight) this.#box.scrollTop = y - clientHeight / 2;
  }

  #layOut() {
    this.#scene.layOut(this.#chosen);
    this.#box.firstElementChild.style.height = `${this.#scene.height}px`;
    this.#redraw();
  }

  #choose(spot) {
    setState({call: spot ? `${spot.part.index}.${spot.call}` : 'none'});
  }

  #visit(spot) {
    this.#choose(spot);
    this.#setSpan(withMargin(this.#scene.spanOf(spot)));
  }

  #find() {
    this.#search = stateOf('find').trim() === '' ? null : searchScene(this.#scene, stateOf('find'));
    const count = this.#search?.spots.length;
    byId('found').textContent = !this.#search ? '' : count === 0 ? 'No match' : `${formatQuantity(count, 'call')} · Enter visits each`;
    this.#redraw();
  }

  #visitMatch(step) {
    const spot = this.#search?.after(this.#chosen, step);
    if (spot) this.#visit(spot);
  }

  #at(x, y, slackPx = 2) {
    const [from, to] = this.#span;
    const nsPerPx = (to - from) / this.#width;
    return y < RULER_PX ? {} : this.#scene.at(from + x * nsPerPx, y + this.#box.scrollTop, slackPx * nsPerPx);
  }

  #hover({spot, band}, {clientX, clientY}) {
    this.#canvas.style.cursor = spot || band?.lane.rows.length > FOLDED_ROWS ? 'pointer' : '';
    if (!spot) return hideTooltip();
    showTooltip(clientX, clientY, textOf(spot.part.excerpt.names[spot.call]), callFigures(spot));
  }

  #click({spot, band}) {
    if (band) this.#fold(band); else this.#choose(spot);
  }

  #fold(band) {
    band.isFolded = !band.isFolded;
    this.#layOut();
  }

  // Moves the choice, and the view after it. With nothing chosen yet, it starts in the first lane.
  #move(next) {
    const [from, to] = this.#span;
    const [{part, lane}] = this.#scene.bands;
    const [begin, end] = this.#chosen ? this.#scene.spanOf(this.#chosen) : this.#span;
    const middle = (clamp(begin, from, to) + clamp(end, from, to)) / 2;
    const spot = this.#chosen ? next(this.#chosen, middle) : {part, call: part.excerpt.nearest(lane.rows[0], middle)};
    this.#choose(spot);
    const [nextBegin, nextEnd] = this.#scene.spanOf(spot);
    if (nextEnd < from || nextBegin > to) this.#setSpan([nextBegin - (to - from) / 2, nextBegin + (to - from) / 2]);
  }

  #press(event) {
    const scene = this.#scene;
    const sideways = (step) => event.shiftKey ? this.#pan(step * this.#width / 5) : this.#move((spot) => scene.beside(spot, step));
    pressKey(event, {
      'ArrowLeft': () => sideways(-1),
      'ArrowRight': () => sideways(1),
      'ArrowUp': () => this.#move((spot, ns) => scene.above(spot, -1, ns)),
      'ArrowDown': () => this.#move((spot, ns) => scene.above(spot, 1, ns)),
      '+': () => this.#zoom(2),
      '=': () => this.#zoom(2),
      '-': () => this.#zoom(1 / 2),
      'f': () => this.#chosen && this.#fold(scene.bandOf(this.#chosen)),
      'Enter': () => this.#chosen && this.#visit(this.#chosen),
      'Escape': () => this.#setSpan(this.#fittingSpan()),
    });
  }

  #redraw() {
    if (this.#isFrameDue) return;
    this.#isFrameDue = true;
    requestAnimationFrame(() => {
      this.#isFrameDue = false;
      this.#paint();
    });
  }

  #paint() {
    const [from, to] = this.#span;
    const view = {from, to, width: this.#width, height: this.#box.clientHeight, scrollTop: this.#box.scrollTop};
    const [width, height] = [view.width, view.height].map((px) => Math.round(px * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      Object.assign(this.#canvas, {width, height});
      this.#canvas.style.height = `${view.height}px`;
    }
    this.#context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    new Painter(this.#context, this.#palette, this.#scene, view).paint(this.#chosen, this.#search?.rowsIn);
    byId('span').textContent = `${formatDuration(to - from)} in view`;
  }
}
