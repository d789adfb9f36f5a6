// A table that sorts, filters and shows its rows a part at a time.

const narrowWindow = matchMedia('(max-width: 1080px)');

class Table {
  #box;
  #limit;
  #columns = [];
  #rows = [];
  #listed = [];  // Filtered and sorted.
  #shown = [];   // The first of those, and the chosen row wherever it ranks.
  #chosen;

  // The table goes in the element `id`. `filter` is a key of the state.
  //
  // With a `choice` it always has a chosen row. That is {key, keyOf(row), panel, describe(row)}, and
  // may have `clears`, the other keys that a choice in the table resets.
  constructor(id, {noun = 'row', sort = '', firstRows = 12, filter, choice}) {
    Object.assign(this, {id, noun, sort, firstRows, filter, choice});
    this.#box = byId(id);
    this.#limit = firstRows;
    watch([`${id}-sort`, filter], () => this.#list());
    if (!choice) return;
    watch([choice.key, ...choice.clears ?? []], () => this.#draw());
    narrowWindow.addEventListener('change', () => this.#draw());
  }

  show(columns, rows) {
    this.#columns = columns.filter(Boolean);
    this.#rows = rows;
    this.#list();
  }

  // Brings the chosen row and its panel into view.
  reveal() {
    const line = this.#find('[aria-current="true"]');
    if (narrowWindow.matches) this.choice.panel.scrollIntoView({block: 'nearest'});
    line?.scrollIntoView({block: 'nearest'});
    line?.focus({preventScroll: true});
  }

  // In the state, a minus before the column's key puts the largest first.
  #order() {
    const order = stateOf(`${this.id}-sort`) || this.sort;
    const column = this.#columns.find(({key}) => key === order.replace(/^-/, ''));
    return {column, sign: order.startsWith('-') ? -1 : 1};
  }

  #list() {
    const matches = matcher(stateOf(this.filter));
    const texts = this.#columns.filter(({isText}) => isText);
    this.#listed = this.#rows.filter((row) => matches('') || texts.some(({key}) => matches(row[key])));
    const {column, sign} = this.#order();
    if (column) sortRows(this.#listed, column, sign);
    this.#draw();
  }

  // Until the reader chooses, it is an early row with enough calls for a histogram.
  #findChosen() {
    const key = stateOf(this.choice.key);
    return (key && this.#rows.find((row) => String(this.choice.keyOf(row)) === key)) ||
           this.#listed.slice(0, 10).find(({calls}) => calls >= 10) || this.#listed[0];
  }

  #draw() {
    const first = this.#listed.slice(0, this.#limit);
    this.#chosen = this.choice && this.#findChosen();
    this.#shown = !this.#chosen || first.includes(this.#chosen) ? first : [...first, this.#chosen];
    const scrolled = this.#find('.scroller')?.scrollLeft ?? 0;
    const progress = {shown: first.length, count: this.#listed.length, noun: this.noun, hasGrown: this.#limit > this.firstRows};
    setChildren(this.#box, this.#rows.length > 0 && [
      html('div', {class: 'scroller'}, html('table', {},
        html('thead', {}, html('tr', {}, this.#columns.map((column) => this.#heading(column)))),
        html('tbody', {}, this.#shown.map((row, place) => this.#line(row, place >= first.length))))),
      moreLine(this.#box, progress, () => this.#showMore())]);
    if (scrolled) this.#find('.scroller')?.scrollTo(scrolled, 0);
    if (this.choice) this.#placePanel();
  }

  // The panel is beside the table or, where there is no room, under the chosen row.
  #placePanel() {
    const {panel, describe} = this.choice;
    setChildren(panel, this.#chosen && describe(this.#chosen));
    const line = narrowWindow.matches && this.#find('[aria-current="true"]');
    if (line) line.after(html('tr', {class: 'panel'}, html('td', {colspan: this.#columns.length}, panel)));
    else this.#box.closest('.split').append(panel);
  }

  #find(selector) {
    return this.#box.querySelector(selector);
  }

  #showMore() {
    this.#limit += Math.max(50, this.#limit);
    this.#draw();
  }

  #heading(column) {
    const order = this.#order();
    const isSorted = order.column === column;
    const onclick = () => {
      const descends = isSorted ? order.sign > 0 : !column.isText;
      setState({[`${this.id}-sort`]: (descends ? '-' : '') + column.key});
      this.#find('[aria-sort] button').focus();
    };
    return html('th', {scope: 'col', class: column.isText && 'text',
                       'aria-sort': isSorted && (order.sign > 0 ? 'ascending' : 'descending')},
      button(column.label, onclick, {title: column.help}));
  }

  #line(row, isOutOfTurn) {
    const cells = this.#columns.map((column, i) => tableCell(column, row, i === 0));
    if (!this.choice) return html('tr', {}, cells);
    const neighbour = (step) => {
      const place = clamp(this.#listed.indexOf(row) + step, 0, this.#listed.length - 1);
      if (place === this.#limit) this.#showMore();
      this.#choose(this.#listed[place] ?? row);
    };
    return html('tr', {
      class: isOutOfTurn && 'out-of-turn',
      tabindex: row === this.#chosen ? 0 : -1,
      'aria-current': String(row === this.#chosen),
      onclick: () => this.#choose(row),
      onkeydown: (event) => pressKey(event, {ArrowUp: () => neighbour(-1), ArrowDown: () => neighbour(1)}),
    }, cells);
  }

  #choose(row) {
    const {key, keyOf, clears = []} = this.choice;
    setState({[key]: keyOf(row), ...Object.fromEntries(clears.map((each) => [each, '']))});
    this.reveal();
  }
}
