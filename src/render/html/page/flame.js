// Draws the flame graph, and answers the pointer and the keyboard.

class Flame {
  static ROW_PX = 23;
  static MAX_FRAMES = 4000;

  #box = byId('flame');
  #nodes;
  #isGpu;
  #focus;
  #found = [];
  #frames = [];
  #cursor;  // The frame that the keyboard is on.
  #rows;

  constructor() {
    bindInput(byId('search'), 'search');
    watch(['thread', 'measure'], () => this.#build());
    watch(['thread', 'measure', 'search'], () => this.#search());
    watch(['thread', 'measure', 'search', 'zoom', 'scope'], () => this.#draw());
    addEventListener('resize', () => this.#draw());

    for (const button of byId('measure').children) {
      button.onclick = () => setState({measure: button.value});
    }
    byId('unzoom').onclick = () => this.#zoom({node: this.#nodes[0]});
    byId('search').onkeydown = (event) => {
      if (event.key === 'Enter') this.#visitMatch(event.shiftKey ? -1 : 1);
    };
    const frameAt = ({target}) => this.#frames[target.closest('.frame')?.dataset.place];
    this.#box.onclick = (event) => frameAt(event) && this.#zoom(frameAt(event));
    this.#box.onpointermove = (event) =>
      frameAt(event) ? this.#describe(frameAt(event), event.clientX, event.clientY) : hideTooltip();
    this.#box.onpointerleave = this.#box.onblur = hideTooltip;
    this.#box.onkeydown = (event) => this.#press(event);
  }

  #build() {
    const view = viewOf(stateOf('thread'));
    const hasGpu = rowsOf(view.tree).some(({gpu_ns}) => gpu_ns > 0);
    this.#isGpu = hasGpu && stateOf('measure') === 'gpu';
    this.#nodes = flameTree(view, this.#isGpu);
    this.#rows = 0;
    this.#box.classList.toggle('gpu', this.#isGpu);
    byId('measure').hidden = !hasGpu;
    for (const button of byId('measure').children) {
      button.setAttribute('aria-pressed', (button.value === 'gpu') === this.#isGpu);
    }
    const isNarrower = (node) => node.row?.total_ns > node.width && node.row.total_ns < 2 ** 53;
    byId('flame-note').textContent =
      this.#isGpu ? 'Widths are the device work launched inside each scope.' :
      this.#nodes.some(isNarrower) ? 'Widths add up self times, so they leave out time that is detached, asynchronous or overlapping.' : '';
  }

  #search() {
    const {found, width} = searchFlame(this.#nodes, stateOf('search'));
    this.#found = found;
    byId('matches').textContent =
      stateOf('search') === '' ? '' :
      found.length === 0 ? 'No match' :
      `${formatQuantity(found.length, 'path')}, ${formatShare(width, this.#nodes[0].width)} · Enter visits each`;
  }

  // In the state, a zoom is a node's id, and after a dot how many of its children are skipped.
  #draw() {
    const [id, skipped] = stateOf('zoom').split('.').map(Number);
    this.#focus = this.#nodes[id]?.width > 0 ? this.#nodes[id] : this.#nodes[0];
    const skip = this.#focus.children[skipped] ? skipped : 0;
    const pixels = Math.max(this.#box.clientWidth, 100);
    let least = 3 / pixels;
    do {
      this.#frames = layOutFlame(this.#focus, skip, least);
      least *= 2;
    } while (this.#frames.length > Flame.MAX_FRAMES);

    // It never shrinks, so that the page below does not jump.
    this.#rows = Math.max(this.#rows, ...this.#frames.map(({level}) => level + 1));
    this.#box.style.height = `${this.#rows * Flame.ROW_PX}px`;
    setChildren(this.#box, this.#frames.map((frame, place) => frame.element = this.#element(frame, place, pixels)));
    this.#setCursor(this.#frames[this.#focus.level]);
    this.#box.scrollTop = (this.#focus.level - 4) * Flame.ROW_PX;
    byId('unzoom').hidden = this.#focus.id === 0 && skip === 0;
    hideTooltip();
  }

  #element({node, level, left, width, rest, isAbove}, place, pixels) {
    const matches = rest ? rest.some(({holdsMatch}) => holdsMatch) : node.matches;
    const label = rest ? `${formatCount(rest.length)} more` : node.name.slice(0, 300);
    const shownNs = !rest && node.row?.calls > 0 && (this.#isGpu ? node.row.gpu_ns : node.row.total_ns);
    const hasRoom = (characters) => width * pixels > 7 * characters;
    let hash = 7;
    for (const character of label) hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1);
    const classes = ['frame', rest && 'rest', isAbove && 'above',
                     matches ? 'match' : stateOf('search') && 'unmatched',
                     !rest && String(node.row?.name_id) === stateOf('scope') && 'chosen'];
    return html('div', {
      class: classes.filter(Boolean).join(' '),
      role: 'treeitem',
      'aria-level': level + 1,
      'aria-label': label,
      'data-place': place,
      style: {'top': `${level * Flame.ROW_PX}px`, 'left': percent(left),
              'width': `max(2px, ${percent(width)} - 1px)`, '--shade': (hash >>> 24) / 255},
    }, hasRoom(4) && label, shownNs && hasRoom(label.length + 9) && html('span', {}, formatDuration(shownNs)));
  }

  #describe({node, rest}, x, y) {
    const width = rest ? rest.reduce((sum, child) => sum + child.width, 0) : node.width;
    const share = ['Share of the graph', formatShare(width, this.#nodes[0].width)];
    if (rest) return showTooltip(x, y, `${formatQuantity(rest.length, 'narrow path')}: zoom or search`, [share]);
    const {row} = node;
    const figures = !row ? [!this.#isGpu && timeEntry('In all scopes', figure(viewOf(stateOf('thread')).covered_ns))] :
                    row.calls === 0 ? [['Calls', 'none finished']] :
                    [['Calls', formatCount(row.calls)], timeEntry('Total', row.total_ns),
                     timeEntry('Self', row.self_ns), row.gpu_ns > 0 && timeEntry('GPU', row.gpu_ns)];
    showTooltip(x, y, node.name, [...figures, share]);
  }

  #zoom({node, skip = 0}) {
    setState({zoom: skip > 0 ? `${node.id}.${skip}` : node.id || '', scope: node.row?.name_id ?? ''}, true);
  }

  #visitMatch(step) {
    const place = this.#found.indexOf(this.#focus);
    const node = this.#found.at(place < 0 ? Math.min(step, 0) : (place + step) % this.#found.length);
    if (node) this.#zoom({node});
  }

  #setCursor(frame) {
    this.#cursor?.element.removeAttribute('id');
    this.#cursor = frame;
    frame.element.id = 'flame-cursor';
    this.#box.setAttribute('aria-activedescendant', frame.element.id);
  }

  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const cursor = this.#cursor;
    // Frames are in depth-first order, so the nearest one of a level is the neighbour or the parent.
    const place = this.#frames.indexOf(cursor);
    const before = (level) => this.#frames.findLast((frame, i) => i < place && frame.level === level);
    const move = (frame = cursor) => {
      this.#setCursor(frame);
      frame.element.scrollIntoView({block: 'nearest'});
      const {left, bottom} = frame.element.getBoundingClientRect();
      this.#describe(frame, left, bottom - 8);
    };
    const action = {
      ArrowLeft: () => move(before(cursor.level)),
      ArrowRight: () => move(this.#frames.find((frame, i) => i > place && frame.level === cursor.level)),
      ArrowUp: () => move(before(cursor.level - 1)),
      ArrowDown: () => move(this.#frames[place + 1]?.level > cursor.level ? this.#frames[place + 1] : cursor),
      Enter: () => this.#zoom(cursor),
      Backspace: () => this.#zoom({node: this.#focus.parent ?? this.#focus}),
      Escape: () => this.#zoom({node: this.#nodes[0]}),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
