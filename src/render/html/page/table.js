// A table that sorts, filters and shows its rows a part at a time.
//
// A column has `key` and `label`, and may have: `isText`; `format(value, row)`; `exact(value)` for
// its title; `help`; `part(row)`, from 0 to 1, for a bar behind it; and `value(row)` for row[key].

const COLUMN_BY_UNIT = {
  text: {isText: true, format: String, exact: String},
  count: {format: formatCount},
  time: {format: formatDuration, exact: formatExactNs},
  bytes: {format: formatBytes},
  share: {format: (share) => Number.isFinite(share) ? formatShare(share, 1) : NONE},
  plain: {format: (value, row) => formatterFor(row.unit)(value)},
};

// The columns of one of the report's tables, with the headings and in the order of the text report.
// `changes` has more properties for some, by key, or false to leave one out.
function columnsOf(table, changes = {}) {
  return table.columns.filter(([key, label]) => label && changes[key] !== false)
    .toSorted((a, b) => a[3] - b[3])
    .map(([key, label, unit]) => ({key, label, ...COLUMN_BY_UNIT[unit], ...changes[key]}));
}

const cellValue = (column, row) => column.value ? column.value(row) : row[column.key];

class Table {
  #limit;
  #columns = [];
  #rows = [];
  #listed = [];  // Filtered and sorted.

  // The table goes in the element `id`. `filter` and `choice` are keys of the state. A table with a
  // choice always has a chosen row, known by `keyOf(row)`, and tells `onChoice(row)`.
  constructor(id, {noun, sort = '', firstRows = 12, filter, choice, keyOf, onChoice}) {
    Object.assign(this, {id, noun, sort, filter, choice, keyOf, onChoice});
    this.#limit = firstRows;
    watch([`${id}-sort`, filter], () => this.#list());
    if (choice) watch([choice], () => this.#markChoice());
  }

  show(columns, rows) {
    this.#columns = columns.filter(Boolean);
    this.#rows = rows;
    this.#list();
  }

  // In the state, a minus before the column's key puts the largest first.
  #order() {
    const order = stateOf(`${this.id}-sort`) || this.sort;
    const column = this.#columns.find(({key}) => key === order.replace('-', ''));
    return {column, sign: order.startsWith('-') ? -1 : 1};
  }

  #list() {
    const matches = matcher(stateOf(this.filter));
    const texts = this.#columns.filter(({isText}) => isText);
    this.#listed = this.#rows.filter((row) => texts.some(({key}) => matches(row[key])));
    const {column, sign} = this.#order();
    if (column) {
      const compare = column.isText ? new Intl.Collator('en', {numeric: true}).compare
                                    : (a, b) => (a > b) - (a < b) || Number.isNaN(b) - Number.isNaN(a);
      this.#listed.sort((a, b) => sign * compare(cellValue(column, a), cellValue(column, b)));
    }
    this.#draw();
  }

  #draw() {
    const shown = this.#listed.slice(0, this.#limit);
    const scrolled = this.#find('.scroller')?.scrollLeft ?? 0;
    setChildren(byId(this.id), this.#rows.length > 0 && [
      html('div', {class: 'scroller'}, html('table', {},
        html('thead', {}, html('tr', {}, this.#columns.map((column) => this.#heading(column)))),
        html('tbody', {}, shown.map((row, place) => this.#line(row, place))))),
      moreLine(shown.length, this.#listed.length, this.noun, () => {
        this.#showMore();
        this.#find('.more button')?.focus({preventScroll: true});
      })]);
    if (scrolled) this.#find('.scroller')?.scrollTo(scrolled, 0);
    if (this.choice) this.#markChoice();
  }

  #find(selector) {
    return byId(this.id).querySelector(selector);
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
      html('button', {type: 'button', title: column.help, onclick}, column.label));
  }

  #line(row, place) {
    const cells = this.#columns.map((column) => {
      const value = cellValue(column, row);
      const meter = column.part && {class: 'text meter', style: {'--part': Math.min(1, column.part(row) || 0)}};
      return html('td', {class: column.isText && 'text', title: column.exact?.(value), ...meter},
                  column.format(value, row));
    });
    if (!this.choice) return html('tr', {}, cells);
    return html('tr', {
      onclick: () => this.#choose(place),
      onkeydown: (event) => {
        const step = {ArrowUp: -1, ArrowDown: 1, Enter: 0}[event.key];
        if (step === undefined) return;
        event.preventDefault();
        this.#choose(clamp(place + step, 0, this.#listed.length - 1));
      },
    }, cells);
  }

  #choose(place) {
    if (place >= this.#limit) this.#showMore();
    setState({[this.choice]: this.keyOf(this.#listed[place])});
    this.#find('tbody').rows[place].focus();
  }

  // Until the reader chooses, it is an early row with enough calls for a histogram. Tab stops there.
  #markChoice() {
    const key = stateOf(this.choice);
    const chosen = (key && this.#listed.find((row) => String(this.keyOf(row)) === key)) ||
                   this.#listed.slice(0, 10).find(({calls}) => calls >= 10) || this.#listed[0];
    const lines = [...this.#find('tbody')?.rows ?? []];
    const stop = lines[this.#listed.indexOf(chosen)] ?? lines[0];
    lines.forEach((line, place) => {
      line.setAttribute('aria-current', this.#listed[place] === chosen);
      line.tabIndex = line === stop ? 0 : -1;
    });
    this.onChoice(chosen);
  }
}
