// The moments that the page holds, and the ways into them from other sections.

const momentKey = (index) => index === 0 ? '' : index;

// `span` is [from, to], and `call` a call of the moment's first part.
function openMoment(index, {span, call} = {}) {
  setState({moment: momentKey(index), span: span?.map(Math.round).join('_') ?? '', call: call === undefined ? '' : `0.${call}`}, true);
  goToSection('timeline');
  byId('timeline').focus({preventScroll: true});
}

const withMargin = ([from, to]) => {
  const margin = Math.max(0.12 * (to - from), 200);
  return [from - margin, to + margin];
};

// The fullest moment that has all of this stretch of a recording, or -1.
function momentAround(recording, from, to) {
  const excerptOf = ({parts}) => report.excerpts[parts[0].excerpt];
  const around = report.moments.filter((moment) => {
    const excerpt = excerptOf(moment);
    return moment.parts.length === 1 && excerpt.recording === recording && excerpt.from_ns <= from && to <= excerpt.to_ns;
  });
  return report.moments.indexOf(around.sort((a, b) => excerptOf(a).longest_left_out_ns - excerptOf(b).longest_left_out_ns)[0]);
}

// A link to the longest of the calls that a row's figures count, if the timeline holds any.
// `isCounted(excerpt, call)` tells them from others of the same name.
function longestCallLink({name_id, max_ns}, isCounted) {
  let best = {ns: -1};
  report.excerpts.forEach(({lanes}, index) => {
    const own = report.moments.filter(({parts}) => parts.length === 1 && parts[0].excerpt === index);
    if (own.length === 0) return;
    const moment = report.moments.indexOf(own.find(({is_whole}) => is_whole) ?? own[0]);
    let call = 0;
    for (const {calls} of lanes) {
      for (let i = 0; i < calls.length; i += 3, ++call) {
        const ns = calls[i + 1];
        if (calls[i + 2] !== name_id || ns <= best.ns || ns > Number(max_ns)) continue;
        const excerpt = Excerpt.of(index);
        if (!excerpt.unfinished.has(call) && isCounted(excerpt, call)) best = {ns, moment, excerpt, call};
      }
    }
  });
  const {ns, moment, excerpt, call} = best;
  return ns >= 0 && html('p', {}, link(`Its longest call in the timeline: ${formatDuration(ns)}`, () =>
    openMoment(moment, {span: withMargin([excerpt.begins[call], excerpt.ends[call]]), call})));
}

// What the moment leaves out, and how to see the rest.
function momentNote({parts}) {
  const excerpts = parts.map(({excerpt}) => report.excerpts[excerpt]);
  const leftOut = sumOf(excerpts, ({left_out}) => left_out);
  const longestNs = Math.max(...excerpts.map(({longest_left_out_ns}) => longest_left_out_ns));
  return [
    parts.length > 1 && 'The ranks are lined up at the start of their steps. ',
    leftOut > 0 && `For want of room, this leaves out ${formatQuantity(leftOut, 'call')} of ${formatDuration(longestNs)} or less. `,
    excerpts.some(({lacks_arguments}) => lacks_arguments) && 'Only the longer calls have their arguments. ',
    'For every event, in Perfetto: ', excerpts.map(({command}, i) => [i > 0 && ' and ', html('code', {}, command)])];
}
