// The single calls of one stretch of a recording, as render/html/html_excerpts.cc wrote them.
// A call is known by its number. Times count from the recording's start.

const MAX_LANE_ROWS = 300;

// The first place in a sorted list whose item passes the test, or the list's length.
function firstPassing(list, passes, from = 0) {
  let [low, high] = [from, list.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(list[middle])) high = middle; else low = middle + 1;
  }
  return low;
}

class Excerpt {
  static #known = new Map();

  static of(index) {
    if (!Excerpt.#known.has(index)) Excerpt.#known.set(index, new Excerpt(report.excerpts[index]));
    return Excerpt.#known.get(index);
  }

  constructor(data) {
    this.data = data;
    this.count = sumOf(data.lanes, ({calls}) => calls.length / 3);
    this.begins = new Float64Array(this.count);
    this.ends = new Float64Array(this.count);
    this.names = new Uint32Array(this.count);
    this.laneOf = new Uint32Array(this.count);
    this.rowOf = new Uint16Array(this.count);
    let call = 0;
    this.lanes = data.lanes.map(({name, kind, calls}, index) => {
      const rows = [];  // Each has calls in order, which do not overlap.
      const open = [];
      for (let i = 0, begin = 0; i < calls.length; i += 3, ++call) {
        this.begins[call] = begin += calls[i];
        this.ends[call] = begin + calls[i + 1];
        this.names[call] = calls[i + 2];
        this.laneOf[call] = index;
        this.rowOf[call] = Math.min(MAX_LANE_ROWS, kind === 'thread' ? this.#nest(open, call) : this.#firstFreeRow(rows, begin));
        (rows[this.rowOf[call]] ??= []).push(call);
      }
      const title = report.job || report.files.length > 1 ? `${data.label} · ${name}` : name;
      return {name, title, kind, rows};
    });

    const byCall = (lists) => new Map(lists.map(([owner, ...rest]) => [owner, rest]));
    this.args = byCall(data.args);
    this.states = byCall(data.states);
    this.unfinished = new Set(data.unfinished);
  }

  // The depth of a thread's next call. `open` has those that may still be around it.
  #nest(open, call) {
    while (open.length > 0 && this.ends[open.at(-1)] <= this.begins[call]) open.pop();
    return open.push(call) - 1;
  }

  #firstFreeRow(rows, begin) {
    const row = rows.findIndex((calls) => this.ends[calls.at(-1)] <= begin);
    return row < 0 ? rows.length : row;
  }

  duration(call) {
    return this.ends[call] - this.begins[call];
  }

  // Of a row's calls, the one that is nearest to a time.
  nearest(row, ns) {
    const place = firstPassing(row, (call) => this.ends[call] >= ns);
    const [before, after] = [row[place - 1], row[place]];
    return before === undefined || this.begins[after] - ns <= ns - this.ends[before] ? after : before;
  }

  isOnDevice(call) {
    return ['work', 'waits'].includes(this.lanes[this.laneOf[call]].kind);
  }

  // A call's argument as "key=value", or else that of the nearest scope around it which has the key.
  argument(call, key) {
    return [...this.around(call), call].flatMap((each) => this.args.get(each) ?? []).map(textOf)
      .findLast((text) => text.startsWith(`${key}=`));
  }

  // The scopes around a call on a thread, outermost first.
  around(call) {
    const {kind, rows} = this.lanes[this.laneOf[call]];
    return kind !== 'thread' ? [] : rows.slice(0, this.rowOf[call]).map((row) => row[firstPassing(row, (each) => each > call) - 1]);
  }

  // The calls whose name or an argument matches.
  search(query) {
    const matches = matcher(query);
    const isMatch = report.texts.map(matches);
    const found = [];
    for (let call = 0; call < this.count; ++call) {
      if (isMatch[this.names[call]] || this.args.get(call)?.some((text) => isMatch[text])) found.push(call);
    }
    return found;
  }
}
