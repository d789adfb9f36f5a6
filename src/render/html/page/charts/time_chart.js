// What the charts along the run share: an axis, and a pointer that moves through all of them.
// A drawing is as many units wide as its timeline has buckets, and one unit high.

class TimeAxis {
  constructor(timeline) {
    this.count = timeline.bucket_count;
    this.bucketNs = Number(timeline.bucket_ns);
    this.spanNs = this.count * this.bucketNs;
    // Long after the start, as in a ring, labels would differ only in their last digits.
    const beginNs = Number(timeline.begin_ns);
    this.originNs = Math.abs(beginNs) > 100 * this.spanNs ? beginNs : 0;
    this.beginNs = beginNs - this.originNs;

    const {ticks, stepNs} = roundTicks(this.beginNs, this.beginNs + this.spanNs, 9);
    this.ticks = ticks.map((ns) => [(ns - this.beginNs) / this.spanNs, this.#format(ns, stepNs)]);
  }

  #format(ns, stepNs) {
    return formatMoment(ns, stepNs, Math.max(-this.beginNs, this.beginNs + this.spanNs));
  }

  note() {
    const origin = this.originNs === 0 ? 'the start' : `${formatDuration(this.originNs)} into the recording`;
    return `Time since ${origin}, in buckets of ${formatDuration(this.bucketNs)}.`;
  }

  labels() {
    return html('div', {class: 'lane'}, axis(this.ticks));
  }

  // `paths` has a path's data for each class, and `describe(bucket)` gives entries for the tooltip.
  lane(name, caption, paths, describe) {
    const grid = this.ticks.map(([at]) => `M${at * this.count},0v1`).join('');
    const drawing = svg('svg', {viewBox: `0 0 ${this.count} 1`, preserveAspectRatio: 'none'},
      Object.entries({grid, ...paths}).map(([kind, d]) => d && svg('path', {class: kind, d})));
    const shared = byId('run-section').style;
    let pointed = 0;
    const point = (bucket) => {
      pointed = clamp(bucket, 0, this.count - 1);
      const at = (pointed + 0.5) / this.count;
      shared.setProperty('--pointer', percent(at));
      shared.setProperty('--pointing', 'block');
      const [from, to] = [pointed, pointed + 1].map((edge) => this.#format(this.beginNs + edge * this.bucketNs, this.bucketNs));
      const {left, width, bottom} = plot.getBoundingClientRect();
      showTooltip(left + at * width, bottom - 8, `${from} to ${to}`, describe(pointed));
    };
    const leave = () => {
      shared.removeProperty('--pointing');
      hideTooltip();
    };
    const plot = html('div', {
      class: 'plot',
      tabindex: 0,
      role: 'img',
      'aria-label': `${name}: ${caption}`,
      ...pointing((event) => {
        const {left, width} = plot.getBoundingClientRect();
        point(Math.floor((event.clientX - left) / width * this.count));
      }, leave),
      onkeydown: (event) => pressKey(event, steppingKeys(event, (step) => point(pointed + step))),
    }, drawing);
    return html('div', {class: 'lane'},
      html('div', {}, html('h3', {class: 'clip', title: name}, name), html('p', {class: 'hint'}, caption)), plot);
  }
}
