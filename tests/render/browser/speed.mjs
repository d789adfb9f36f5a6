// The page's speed targets, for scripts/bench. $SCOPES is the size of the large recording.
import {execSync} from 'node:child_process';
import {statSync} from 'node:fs';
import {pathToFileURL} from 'node:url';
import {launch} from './launch.mjs';

const SCOPES = Number(process.env.SCOPES ?? 100_000_000);
const EMBEDDED = 200_000;

function show(what, value, unit, limit) {
  const verdict = limit === undefined ? '' : `  target: under ${limit} ${unit}, ${value < limit ? 'met' : 'MISSED'}`;
  console.log(`${what.padEnd(64)}${value.toFixed(2).padStart(9)} ${unit}${verdict}`);
}

// Gives the seconds that the command took.
function makePage(scopes) {
  execSync(`html_samples ${scopes}`);
  const start = performance.now();
  execSync(`stint report --format=html large.stint >${scopes}.html`);
  return (performance.now() - start) / 1000;
}

// From the start of loading until the first frame has been drawn.
async function open(page, scopes) {
  await page.goto(pathToFileURL(`${scopes}.html`).href);
  return page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() / 1000)))));
}

// Pans at each level of zoom, from the whole recording down. Reading a pixel makes the browser finish the frame.
const frameTimes = (page) => page.evaluate(async () => {
  const [menu, box] = ['moment', 'timeline'].map((id) => document.getElementById(id));
  menu.value = menu.lastChild.value;
  menu.dispatchEvent(new Event('input'));
  box.scrollIntoView();
  const nextFrame = requestAnimationFrame;
  await new Promise(nextFrame);
  let draw;
  window.requestAnimationFrame = (callback) => draw = callback;
  const times = [];
  for (let frame = 0; frame < 150; ++frame) {
    box.dispatchEvent(new KeyboardEvent('keydown', {key: frame % 10 === 9 ? '+' : 'ArrowRight', shiftKey: true}));
    await new Promise(nextFrame);
    const start = performance.now();
    draw();
    box.querySelector('canvas').getContext('2d').getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
});

const seconds = makePage(SCOPES);
makePage(EMBEDDED);
const browser = await launch();
try {
  const [page] = await browser.pages();
  await page.setViewport({width: 1440, height: 900});
  const of = `${SCOPES.toLocaleString('en')} scopes`;
  show(`Making the page of ${of}`, seconds, 's');
  show('Its size', statSync(`${SCOPES}.html`).size / 1e6, 'MB', 10);
  show('Until it is usable', await open(page, SCOPES), 's', 2);
  show('The size of a page with 200,000 calls in its timeline', statSync(`${EMBEDDED}.html`).size / 1e6, 'MB', 10);
  show('Until it is usable', await open(page, EMBEDDED), 's', 2);
  const times = await frameTimes(page);
  show('A frame of its timeline, the median', times[times.length >> 1], 'ms', 16);
  show('A frame of its timeline, the 95th percentile', times[Math.floor(0.95 * times.length)], 'ms', 16);
} finally {
  await browser.close();
}
