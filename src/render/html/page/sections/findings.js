// What `stint why` finds, each with the way to its evidence.

// Names stand in double quotes, and are set in bold.
const emphasised = (sentence) => sentence.split(/("[^"]*")/).map((part, i) => i % 2 ? html('strong', {}, part) : part);

// `items` are list items, and `tone` is a class.
function findingGroup(headline, items, tone) {
  return html('div', {class: `group ${tone ?? ''}`}, html('h3', {}, headline), items.length > 0 && html('ol', {}, items));
}

// `part`, from 0 to 1, fills a bar under the figure.
function findingItem(figureText, part, text, links) {
  return html('li', {},
    html('div', {class: 'share', style: {'--part': clamp(part, 0, 1)}}, figureText),
    html('div', {class: 'story'}, text),
    html('div', {class: 'evidence'}, links));
}

function findingOfWhy({share, cost, sentence, advice, where, examples}) {
  const openScope = where && scopeOpener(where);
  return findingItem(`${Math.round(100 * share)}%`, share, [
    html('p', {}, emphasised(capitalised(sentence))),
    (cost || advice) && html('p', {class: 'hint'}, [cost, advice && `What usually helps: ${advice}.`].filter(Boolean).join('. ')),
  ], [
    examples.map(({moment, duration_ns}, i) => button(
      `${i === 0 ? 'See an example: ' : ''}${formatDuration(figure(duration_ns))}`, () => openMoment(moment),
      {class: i === 0 && 'primary', title: 'Show it in the timeline'})),
    openScope && button('Statistics', openScope, {title: `The figures of ${where}`})]);
}

function findingsOfSubject({headline, items, unexplained, rest, work}) {
  const group = findingGroup(headline, [
    ...items.map(findingOfWhy),
    unexplained >= 0.005 && findingItem(`${Math.round(100 * unexplained)}%`, 0, html('p', {class: 'hint'}, capitalised(rest)), [])]);
  if (work) group.append(html('p', {class: 'hint'}, work));
  return group;
}

function verdictOnJob({verdict, moment}) {
  return findingGroup([emphasised(verdict), html('div', {class: 'evidence'},
    moment !== undefined && button('See a step of two ranks', () => openMoment(moment), {class: 'primary'}),
    button('Compare the ranks', () => goToSection('ranks')))], []);
}

// The lesser subjects are folded away, so that the timeline stays near.
function showFindings() {
  const MOST_IN_VIEW = 6;
  const first = sumOf(report.findings.slice(0, 2), ({items}) => items.length) > MOST_IN_VIEW ? 1 : 2;
  const groups = report.findings.map(findingsOfSubject);
  setChildren(byId('findings'),
    report.job && verdictOnJob(report.job),
    report.overview.length > 0 && html('p', {id: 'overview'}, emphasised(report.overview.join(' '))),
    groups.slice(0, first),
    groups.length > first && html('details', {},
      html('summary', {}, `Findings on ${formatQuantity(groups.length - first, 'more subject')}`), groups.slice(first)),
    report.finding_notes.map((note) => html('p', {class: 'hint'}, note)));
  if (report.findings.some(({headline}) => headline.includes('typical')) || report.overview[0]?.includes('typical')) {
    byId('findings').append(html('p', {id: 'typical', class: 'hint'},
      'A typical call is the mean of the middle half of the calls that are not slow, so it can differ from p50. ' +
      'A typical step has the median figures of the steps after warm-up.'));
  }
}
