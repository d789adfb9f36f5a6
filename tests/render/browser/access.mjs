// Contrast, narrow windows and touch.
import assert from 'node:assert/strict';
import {PHONE, click, fill, isInView, overflows, page, pageTest, pointOf, tap, text, tooltip} from './harness.mjs';
import {inView} from './timeline.mjs';

// The text whose contrast with the nearest background is under 4.5 to 1.
const faintText = () => page.evaluate(() => {
  const context = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const luminances = new Map();
  const luminance = (colour) => {
    if (luminances.has(colour)) return luminances.get(colour);
    context.fillStyle = colour;
    context.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map((value) =>
      value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    return luminances.set(colour, 0.2126 * r + 0.7152 * g + 0.0722 * b).get(colour);
  };
  const backgroundOf = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' ? backgroundOf(element.parentElement) : colour;
  };
  const hasText = ({childNodes}) => [...childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return [...document.querySelectorAll('body *')].filter((each) => hasText(each) && each.checkVisibility()).filter((each) => {
    const {color, opacity} = getComputedStyle(each);
    const [dark, light] = [color, backgroundOf(each)].map(luminance).sort((a, b) => a - b);
    return opacity < 1 || (light + 0.05) / (dark + 0.05) < 4.5;
  }).map((each) => each.textContent);
});

for (const file of ['train.html#search=matmul', 'diff.html']) {
  pageTest(`all text in ${file} has enough contrast, in both themes`, file, async () => {
    assert.deepEqual(await faintText(), []);
    await click('#theme');
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), 'rgb(19, 20, 23)');
    assert.deepEqual(await faintText(), []);
  });
}

pageTest('on a phone, a chosen row has its histogram in view, and a tap shows figures', 'train.html', async () => {
  assert.equal(await overflows(), false);
  await tap('#scopes td', 'forward');
  assert.equal(await text('#scope-details h3'), 'forward');
  assert.ok(await isInView('#scopes [aria-current="true"]'));
  assert.ok(await isInView('#scope-details .histogram'));
  await tap('#scope-details .plot');
  assert.match(await tooltip(), /calls? From /);
  await tap('#busy .plot');
  assert.match(await tooltip(), / Busy /);
  await tap('h1');
  assert.equal(await tooltip(), '');
}, PHONE);

pageTest('on a phone, the timeline takes a tap and a pinch', 'server.html', async () => {
  assert.equal(await overflows(), false);
  await fill('#find', 'reload');
  await page.keyboard.press('Enter');
  const [x] = await pointOf('#timeline');
  const y = await page.$eval('#timeline', (box) => Math.round(box.getBoundingClientRect().top) + 50);
  assert.equal(await text('#call-details h3'), 'reload index');
  await page.touchscreen.tap(x, y);
  assert.equal(await text('#call-details h3'), 'search');
  assert.equal(await inView(), '5.46 ms in view');
  const [fixed, moving] = [await page.touchscreen.touchStart(x - 50, y), await page.touchscreen.touchStart(x + 20, y)];
  await moving.move(x + 90, y);
  await moving.end();
  await fixed.end();
  assert.equal(await inView(), '2.73 ms in view');
}, PHONE);

for (const file of ['job.html', 'diff.html']) {
  pageTest(`on a phone, ${file} needs no sideways scrolling`, file, async () => assert.equal(await overflows(), false), PHONE);
}
