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

// A link to the longest call of a name that the timeline holds, if it holds any.
function longestCallLink(nameId) {
  let best = {ns: -1};
  report.excerpts.forEach(({lanes}, index) => {
    let call = 0;
    for (const {calls} of lanes) {
      for (let i = 0; i < calls.length; i += 3, ++call) {
        if (calls[i + 2] === nameId && calls[i + 1] >= best.ns) best = {ns: calls[i + 1], index, call};
      }
    }
  });
  const isOf = ({parts}) => parts.length === 1 && parts[0].excerpt === best.index;
  const whole = report.moments.findIndex((moment) => moment.is_whole && isOf(moment));
  const moment = whole >= 0 ? whole : report.moments.findIndex(isOf);
  return moment >= 0 && html('p', {}, link(`Its longest call in the timeline: ${formatDuration(best.ns)}`, () => {
    const {begins, ends} = Excerpt.of(best.index);
    openMoment(moment, {span: withMargin([begins[best.call], ends[best.call]]), call: best.call});
  }));
}

// What the moment leaves out, and how to see the rest.
function momentNote({parts}) {
  const {left_out, longest_left_out_ns, lacks_arguments, command} = report.excerpts[parts[0].excerpt];
  return [
    parts.length > 1 && 'The ranks are lined up at the start of their steps. ',
    left_out > 0 && `For want of room, this leaves out ${formatQuantity(left_out, 'call')} of ${formatDuration(longest_left_out_ns)} or less. `,
    lacks_arguments && 'Only the longer calls have their arguments. ',
    'For every event, in Perfetto: ', html('code', {}, command)];
}
