// Makes the pages of html_samples.cc's recordings, and gives the tests one tab to open them in.
import assert from 'node:assert/strict';
import {execSync} from 'node:child_process';
import {after, test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {isFirefox, launch} from './launch.mjs';

execSync(`set -e
  html_samples
  for name in train summary odd wide shuffled empty server paths; do
    stint report --format=html $name.stint >$name.html
  done
  stint report --format=html train.stint summary.stint odd.stint >several.html
  stint report --format=html server.stint --by tenant >by.html
  stint report --format=html clang.json >clang.html
  stint report --format=html job >job.html
  stint report --format=html gpu0.stint gpu1.stint >gpus.html
  stint report --format=html paths.stint --by size >sizes.html
  stint report --format=html gpu0.stint gpu1.stint --no-arguments >bare.html
  stint diff --format=html train.stint slower.stint --threshold 20% >diff.html || test $? = 1`);
export const jsonOf = (words) => JSON.parse(execSync(`stint ${words} --format=json`, {stdio: 'pipe'}));
export const expected = jsonOf('report train.stint');

const browser = await launch();
after(() => browser.close());
export const page = await browser.newPage();  // In Firefox, the first tab never has the focus.
page.setDefaultTimeout(120_000);

let faults = [];
page.on('console', (message) => faults.push(message.text()));
page.on('pageerror', (error) => faults.push(error.stack));
if (!isFirefox) page.on('request', (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));

export const PHONE = {width: 360, height: 700, hasTouch: !isFirefox};

// Every page must also log nothing, and ask for nothing but itself. `file` may have a fragment.
let visits = 0;
export function pageTest(title, file, body, viewport = {width: 1280, height: 900}) {
  test(title, async () => {
    const [path, fragment = ''] = file.split('#');
    faults = [];
    if (JSON.stringify(viewport) !== JSON.stringify(page.viewport())) await page.setViewport(viewport);
    await page.goto(`${pathToFileURL(path).href}?${++visits}#${fragment}`);
    await settle();
    assert.deepEqual(faults, []);
    await body();
    assert.doesNotMatch(await text('body'), /\bNaN\b|undefined|\bnull\b|\[object/);
    assert.deepEqual(faults, []);
  });
}

export const named = (rows, name) => rows.find((row) => row.name === name);
export const integer = (digits) => Number(digits.replace(/\D/g, ''));
export const sum = (values) => values.reduce((a, b) => a + b, 0);

export const settle = () => page.evaluate(() => new Promise(requestAnimationFrame));
export const text = (selector) => page.$eval(selector, (each) => each.innerText.replace(/\s+/g, ' ').trim());
export const texts = (selector) => page.$$eval(selector, (all) => all.map((each) => each.textContent));
export const attributes = (selector, key) =>
  page.$$eval(selector, (all, name) => all.map((each) => each.getAttribute(name)), key);
export const count = (selector) => page.$$eval(selector, (all) => all.length);
export const boxOf = (selector) => page.$eval(selector, (each) => each.getBoundingClientRect().toJSON());
export const names = (table) => texts(`#${table} tr:not(.panel) > td:first-child`);
export const frame = (name) => `.frame[aria-label=${JSON.stringify(name)}]`;
export const sections = () => texts('#jumps button');
export const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
export const isFocused = (selector) => page.$eval(selector, (each) => each === document.activeElement);
export const isInView = (selector) => page.$eval(selector, (each) => {
  const {top, bottom, height} = each.getBoundingClientRect();
  return height > 0 && top >= 0 && bottom <= innerHeight + 1;
});
export const tooltip = () => page.$eval('#tooltip', (box) => box.hidden ? '' : box.innerText.replace(/\s+/g, ' ').trim());

// The middle of the first match, or of the first whose text starts so, clear of the bar at the top.
export const pointOf = (selector, start = '') => page.$$eval(selector, (all, prefix) => {
  const element = all.find((each) => each.textContent.startsWith(prefix));
  element.scrollIntoView({block: 'center'});
  const {left, top, width, height} = element.getBoundingClientRect();
  return [left + width / 2, top + height / 2].map(Math.round);
}, start);
export const click = async (...where) => page.mouse.click(...await pointOf(...where));
export const hover = async (...where) => page.mouse.move(...await pointOf(...where));
export const tap = async (...where) => page.touchscreen.tap(...await pointOf(...where));

export async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export const fill = (selector, value) => page.$eval(selector, (input, typed) => {
  input.focus();
  input.value = typed;
  input.dispatchEvent(new Event('input'));
}, value);

export const pick = async (menu, label) =>
  fill(menu, await page.$$eval(`${menu} option`, (all, start) => all.find((each) => each.text.startsWith(start)).value, label));

export const goBack = () => page.evaluate(() => new Promise((resolve) => {
  addEventListener('popstate', () => resolve(), {once: true});
  history.back();
}));

export async function assertWidth(name, fraction) {
  const [part, whole] = [await boxOf(frame(name)), await boxOf('#flame')];
  assert.ok(Math.abs(part.width - fraction * whole.width) < 2, `${name} is ${part.width} of ${whole.width}`);
}
