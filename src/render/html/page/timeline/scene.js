// Where the lanes of one moment lie. A moment has a part for each recording that it shows.
// A spot is {part, call}. The scene's clock is that of the first part.

const RULER_PX = 22;
const TITLE_PX = 21;
const ROW_PX = 18;
const STATE_ROW_PX = 7;
const FOLDED_ROWS = 3;

class Scene {
  constructor(moment) {
    this.moment = moment;
    const [first] = moment.parts;
    this.parts = moment.parts.map((part, index) =>
      ({...part, index, excerpt: Excerpt.of(part.excerpt), shift: first.begin_ns - part.begin_ns}));
    this.from = Math.min(...this.parts.map(({excerpt, shift}) => excerpt.data.from_ns + shift));
    this.to = Math.max(this.from + 10, ...this.parts.map(({excerpt, shift}) => excerpt.data.to_ns + shift));
    this.focus = moment.is_whole ? null : [first.begin_ns, first.begin_ns + Math.max(...moment.parts.map((part) => part.duration_ns))];
    this.bands = this.parts.flatMap((part) => part.excerpt.lanes.map((lane, index) => ({
      part, lane, index,
      title: lane.title,
      rowPx: lane.kind === 'states' ? STATE_ROW_PX : ROW_PX,
      isFolded: lane.kind === 'detached' || lane.kind === 'waits' || this.parts.length > 1,
    })));
  }

  // A folded lane shows its first rows, and then only the one with the chosen call.
  layOut(chosen) {
    let y = RULER_PX;
    this.bands.forEach((band, i) => {
      const rows = band.lane.rows.map((_, row) => row);
      const chosenRow = chosen && this.bandOf(chosen) === band ? chosen.part.excerpt.rowOf[chosen.call] : -1;
      band.hasTitle = this.bands[i - 1]?.lane.kind !== 'states' || this.bands[i - 1].title !== band.title;
      band.top = y;
      band.rowsTop = y += band.hasTitle ? TITLE_PX : 0;
      band.shownRows = band.isFolded ? rows.filter((row) => row < FOLDED_ROWS || row === chosenRow) : rows;
      band.bottom = y += band.shownRows.length * band.rowPx + (band.lane.kind === 'states' ? 1 : 4);
    });
    this.height = y;
  }

  bandOf({part, call}) {
    part.firstBand ??= this.bands.findIndex((band) => band.part === part);
    return this.bands[part.firstBand + part.excerpt.laneOf[call]];
  }

  // The band with the rows that a title folds. A thread's states come between the two.
  foldedBy(band) {
    const next = band.lane.kind === 'states' && this.bands[this.bands.indexOf(band) + 1];
    return next && !next.hasTitle ? next : band;
  }

  // The top of a call's row, or undefined if that is folded away.
  yOf(spot) {
    const band = this.bandOf(spot);
    const place = band.shownRows.indexOf(spot.part.excerpt.rowOf[spot.call]);
    return place < 0 ? undefined : band.rowsTop + place * band.rowPx;
  }

  spanOf({part, call}) {
    return [part.excerpt.begins[call] + part.shift, part.excerpt.ends[call] + part.shift];
  }

  // What is at a point: {band} for a title, {spot} for a call within `slackNs`, or neither.
  at(ns, y, slackNs) {
    const band = this.bands[firstPassing(this.bands, ({bottom}) => bottom > y)];
    if (!band || y < band.top) return {};
    if (y < band.rowsTop) return {band: this.foldedBy(band)};
    const row = band.lane.rows[band.shownRows[Math.floor((y - band.rowsTop) / band.rowPx)]];
    if (!row) return {};
    const spot = {part: band.part, call: band.part.excerpt.nearest(row, ns - band.part.shift)};
    const [begin, end] = this.spanOf(spot);
    return begin - slackNs <= ns && ns <= end + slackNs ? {spot} : {};
  }

  // The call beside a spot in its row.
  beside({part, call}, step) {
    const row = this.bandOf({part, call}).lane.rows[part.excerpt.rowOf[call]];
    return {part, call: row[firstPassing(row, (each) => each >= call) + step] ?? call};
  }

  // The call nearest to a time in the row above or below a spot's, which may be another lane's.
  above(spot, step, ns) {
    let band = this.bandOf(spot);
    let row = spot.part.excerpt.rowOf[spot.call] + step;
    if (!band.lane.rows[row]) {
      band = this.bands[this.bands.indexOf(band) + step];
      if (!band) return spot;
      row = step > 0 ? 0 : band.lane.rows.length - 1;
    }
    return {part: band.part, call: band.part.excerpt.nearest(band.lane.rows[row], ns - band.part.shift)};
  }

  // The call that the moment is about, if it is about one.
  subject() {
    const [part] = this.parts;
    const {begins, ends} = part.excerpt;
    const call = this.focus ? begins.findIndex((begin, i) => begin === part.begin_ns && ends[i] === begin + part.duration_ns) : -1;
    return call < 0 ? null : {part, call};
  }
}
