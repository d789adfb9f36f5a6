// Draws a flame graph, and answers the pointer and the keyboard.

class Flame {
  static ROW_PX = 23;
  static MAX_FRAMES = 4000;

  #box = byId('flame');
  #graph;
  #focus;
  #found = [];
  #frames = [];
  #cursor;  // The frame that the keyboard is on.
  #rows;

  // Each measure is {value, label, graph()}. A graph has its `nodes`, a `kind` for its colours, a `note`,
  // and these of a node that has a row: caption(), figures() for the tooltip, choice() for the state
  // when it is zoomed to, isChosen(), and perhaps style().
  constructor(measures) {
    bindSwitch(byId('measure'), 'measure', measures, {zoom: ''});
    bindInput(byId('search'), 'search');
    watch(['thread', 'measure'], () => this.#build(choiceOf('measure', measures)));
    watch(['thread', 'measure', 'search'], () => this.#search());
    watch(['thread', 'measure', 'search', 'zoom', 'scope', 'path', 'op'], () => this.#draw());
    addEventListener('resize', () => this.#draw());

    byId('unzoom').onclick = () => {
      this.#zoom({node: this.#root});
      this.#box.focus({preventScroll: true});
    };
    byId('search').addEventListener('input', () => {
      if (this.#found.length > 0 && !this.#focus.holdsMatch) setState({zoom: ''}, true);
    });
    byId('search').onkeydown = (event) => pressKey(event, {Enter: () => this.#visitMatch(event.shiftKey ? -1 : 1)});
    const frameAt = ({target}) => this.#frames[target.closest('.frame')?.dataset.place];
    Object.assign(this.#box, pointing((event) =>
      frameAt(event) ? this.#describe(frameAt(event), event.clientX, event.clientY) : hideTooltip()));
    this.#box.onclick = (event) => {
      const frame = frameAt(event);
      if (!frame) return;
      this.#zoom(frame);
      this.#describe(frame, event.clientX, event.clientY);
    };
    this.#box.onkeydown = (event) => this.#press(event);
  }

  get #root() {
    return this.#graph.nodes[0];
  }

  #build(measure) {
    this.#graph = measure.graph();
    this.#rows = 0;
    this.#box.className = this.#graph.kind;
    byId('flame-note').textContent = this.#graph.note;
  }

  #search() {
    const {found, width} = searchFlame(this.#graph.nodes, stateOf('search'));
    this.#found = found;
    byId('matches').textContent =
      stateOf('search').trim() === '' ? '' :
      found.length === 0 ? 'No match' :
      `${formatQuantity(found.length, 'path')}, ${formatShare(width, this.#root.width)} · Enter visits each`;
  }

  // In the state, a zoom is a node's id, and after a dot how many of its children are skipped.
  #draw() {
    const [id, skipped] = stateOf('zoom').split('.').map(Number);
    this.#focus = this.#graph.nodes[id]?.width > 0 ? this.#graph.nodes[id] : this.#root;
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
    const hasRow = !rest && node.row;
    const caption = hasRow && this.#graph.caption(node);
    const hasRoom = (characters) => width * pixels > 7 * characters;
    const classes = ['frame', rest && 'rest', isAbove && 'above', hasRow && node.row.is_op && 'op',
                     hasRow && node.row.is_function && 'function',
                     matches ? 'match' : stateOf('search').trim() && 'unmatched',
                     hasRow && this.#graph.isChosen(node) && 'chosen'];
    return html('div', {
      class: classes.filter(Boolean).join(' '),
      role: 'treeitem',
      'aria-level': level + 1,
      'aria-label': label,
      'data-place': place,
      style: {'top': `${level * Flame.ROW_PX}px`, 'left': percent(left), 'width': `max(2px, ${percent(width)} - 1px)`,
              '--shade': shadeOf(label), ...hasRow && this.#graph.style?.(node)},
    }, hasRoom(4) && (node.row?.is_op ? shortKernelName(label) : label),
       caption && hasRoom(label.length + caption.length + 2) && html('span', {}, caption));
  }

  #describe({node, rest}, x, y) {
    const share = ['Share of the graph', formatShare(rest ? sumOf(rest, ({width}) => width) : node.width, this.#root.width)];
    if (rest) return showTooltip(x, y, `${formatQuantity(rest.length, 'narrow path')}: zoom or search`, [share]);
    showTooltip(x, y, node.name, node.row ? [...this.#graph.figures(node), share] : [timeEntry('All frames', node.width)]);
  }

  #zoom({node, skip = 0}) {
    const choice = node.row ? this.#graph.choice(node) : {scope: '', path: ''};
    setState({zoom: skip > 0 ? `${node.id}.${skip}` : node.id || '', ...choice}, true);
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
    pressKey(event, {
      ArrowLeft: () => move(before(cursor.level)),
      ArrowRight: () => move(this.#frames.find((frame, i) => i > place && frame.level === cursor.level)),
      ArrowUp: () => move(before(cursor.level - 1)),
      ArrowDown: () => move(this.#frames[place + 1]?.level > cursor.level ? this.#frames[place + 1] : cursor),
      Enter: () => this.#zoom(cursor),
      Backspace: () => this.#zoom({node: this.#focus.parent ?? this.#focus}),
      Escape: () => this.#zoom({node: this.#root}),
    });
  }
}
